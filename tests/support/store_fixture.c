/* support/store_fixture.c: databases on the server that DLO_TEST_DATABASE_URL names. */
#include "support/store_fixture.h"

#include "base/clock.h"
#include "store/letters/letters.h"
#include "store/pg/migrate.h"
#include "store/pg/statement.h"

static const char *create_database(Arena *arena)
{
    const char *server = g_getenv("DLO_TEST_DATABASE_URL");
    if (!server)
        test_fail("DLO_TEST_DATABASE_URL is not set: use scripts/test c", __FILE__, __LINE__);
    Id unique = id_new(clock_now_us());
    const char *name =
        arena_printf(arena, "t%s", bytes_to_hex(arena, bytes_of(&unique, sizeof unique)));
    g_autoptr(Store) store = NULL;
    g_autoptr(Db) db = NULL;
    Error err;
    assert_ok(store_open(server, 1, &store, &err) && store_acquire(store, &db, &err) &&
              db_script(db, arena_printf(arena, "CREATE DATABASE %s", name), &err));
    return arena_printf(arena, "%s%cdbname=%s", server, strchr(server, '?') ? '&' : '?', name);
}

int store_fixture_new(void **state)
{
    StoreFixture *f = *state = g_new0(StoreFixture, 1);
    Error err;
    int from = 0;
    f->arena = arena_new();
    f->url = create_database(f->arena);
    assert_ok(
        config_load(f->arena, NULL, (OptionList){0}, (char *[]){"HOME=/", NULL}, &f->config, &err));
    /* With the publication, any update or delete of a table without a replica identity fails. */
    assert_ok(store_open(f->url, 6, &f->store, &err) && store_acquire(f->store, &f->db, &err) &&
              db_script(f->db, "CREATE PUBLICATION everything FOR ALL TABLES", &err) &&
              schema_migrate(f->db, &from, &err));
    f->live = live_config_new(f->config);
    f->intake = intake_new(f->live);
    return 0;
}

int store_fixture_free(void **state)
{
    StoreFixture *f = *state;
    intake_free(f->intake);
    live_config_free(f->live);
    db_release(f->db);
    store_close(f->store);
    arena_free(f->arena);
    g_free(f);
    return 0;
}

Arrival *fixture_report(StoreFixture *f, const char *queue, const char *text, const char *body)
{
    Letter *letter = letter_new(f->arena);
    letter->origin->broker = "rabbit";
    letter->origin->queue = queue;
    letter->failure->reason = REASON__REASON_ERROR;
    letter->failure->text = bytes_of_string(text);
    letter->message = PROTO_NEW(f->arena, message);
    message_set_body(letter->message, bytes_of_string(body));
    Arrival arrival = {.letter = letter, .may_be_drained = true};
    return arena_copy(f->arena, &arrival, sizeof arrival);
}

Arrival *fixture_drained(StoreFixture *f, const char *queue, const char *body)
{
    Arrival *arrival = fixture_report(f, queue, "", body);
    arrival->letter->failure->reason = REASON__REASON_REJECTED;
    arrival->letter->source = PROTO_NEW(f->arena, source);
    arrival->letter->source->broker = "rabbit";
    arrival->letter->source->queue = "dead";
    return arrival;
}

Receipt *fixture_store(StoreFixture *f, Arrival *const *arrivals, size_t count)
{
    Receipt *receipts = ARENA_NEW(f->arena, Receipt, count);
    Receipt **each = ARENA_NEW(f->arena, Receipt *, count);
    Error err;
    for (size_t i = 0; i < count; i++)
        each[i] = &receipts[i];
    assert_ok(intake_store(f->intake, f->db, arrivals, each, count, &err));
    return receipts;
}

Letter *fixture_get(StoreFixture *f, Id id)
{
    Letter *letter = NULL;
    Error err;
    assert_ok(letter_get(f->db, id, f->arena, &letter, &err));
    return letter;
}

Query *fixture_query(StoreFixture *f, const char *text)
{
    Query *query = NULL;
    Error err;
    assert_ok(query_parse(f->arena, text, &f->config->keys, clock_now_us(), &query, &err));
    return query;
}

Found fixture_search(StoreFixture *f, const char *query, bool oldest_first, size_t step)
{
    Search search = {.query = fixture_query(f, query), .oldest_first = oldest_first, .whole = true};
    Found all = {0};
    while (!search.finished) {
        Found found = {0};
        Error err;
        assert_ok(search_step(f->db, &search, step, SIZE_MAX, f->arena, &found, &err));
        assert_in_range(found.count, 0, step);
        for (size_t i = 0; i < found.count; i++)
            ARENA_APPEND(f->arena, all.letters, all.count, found.letters[i]);
    }
    return all;
}

int64_t fixture_number(StoreFixture *f, const char *sql)
{
    g_autoptr(Rows) rows = NULL;
    Error err;
    assert_ok(db_query(f->db, sql, DB_NO_VALUES, &rows, &err));
    return rows_next(rows) ? rows_int(rows) : -1;
}

void fixture_check_counters(StoreFixture *f)
{
    assert_int_equal(
        fixture_number(
            f, "SELECT count(*) FROM (SELECT FROM (SELECT cause, state, letters FROM counter"
               " UNION ALL SELECT cause, state, -1 FROM letter_now) AS both_ways"
               " GROUP BY cause, state HAVING sum(letters) <> 0) AS wrong"),
        0);
    assert_int_equal(
        fixture_number(f,
                       "SELECT count(*) FROM (SELECT FROM (SELECT cause, hour, letters FROM trend"
                       " UNION ALL SELECT cause, date_trunc('hour', failed_at, 'UTC'), -1"
                       " FROM letter) AS both_ways"
                       " GROUP BY cause, hour HAVING sum(letters) <> 0) AS wrong"),
        0);
}
