/* store/letters/narrowing_test.c: whatever SQL narrows by, a search finds exactly what the matcher
 * accepts. The letters and the queries are random; DLO_TEST_SEED chooses others. */
#include "base/clock.h"
#include "letter/header.h"
#include "store/causes/causes.h"
#include "store/letters/business_keys.h"
#include "store/pg/statement.h"
#include "support/quoting.h"
#include "support/store_fixture.h"
#include "triage/triage.h"

#include <string.h>

enum {
    BATCH_LETTERS = 60,
    QUERY_COUNT = 500
};

typedef struct {
    StoreFixture *f;
    Arena *arena;
    GRand *random;
    Found all;
} World;

static int below(World *w, size_t count)
{
    return g_rand_int_range(w->random, 0, (int)count);
}

#define PICK(w, Type, ...)                                                                         \
    (((Type[]){__VA_ARGS__})[below((w), sizeof((Type[]){__VA_ARGS__}) / sizeof(Type))])

/* Few, so that letters share them, and alike but for case, a NUL or a bad byte. */
static Bytes random_value(World *w)
{
    return PICK(w, Bytes, BYTES(""), BYTES("m1"), BYTES("M1"), BYTES("m1\0"), BYTES("m\xff"),
                BYTES("m\xef\xbf\xbd"), BYTES("订单 7"), BYTES("7"));
}

static const char *random_trace_id(World *w)
{
    return PICK(w, const char *, "", "80f198ee56343ba8", "80F198EE56343BA8", "e457b5a2e4d86bd1");
}

static void fill_message(World *w, Message *message)
{
    message->id = random_value(w);
    message->correlation_id = random_value(w);
    header_add(w->arena, message,
               header_new_text(w->arena, BYTES("b3"), bytes_of_string(random_trace_id(w))));
    for (int left = below(w, 3); left > 0; left--)
        header_add(w->arena, message, header_new_text(w->arena, BYTES("tenant"), random_value(w)));
}

/* A report or a drained copy, some of which pair up. It may claim to fail after its receipt. */
static Arrival *random_arrival(World *w, int64_t received_us)
{
    const char *queue = PICK(w, const char *, "order.pay", "order.ship", "Order.Pay", "%_", "邮件");
    const char *body = PICK(w, const char *, "{\"order\":7}", "{\"order\":\"7\"}",
                            "{\"order\":7.0}", "{\"order\":\"\"}", "{\"order\":null}", "junk");
    const char *text = PICK(w, const char *, "no amount", "gateway timeout", "库存不足");
    Arrival *arrival =
        below(w, 2) ? fixture_report(w->f, queue, text, body) : fixture_drained(w->f, queue, body);
    Letter *letter = arrival->letter;
    fill_message(w, letter->message);
    if (below(w, 4) == 0)
        letter->origin->broker = "kafka";
    if (below(w, 4) == 0)
        letter->failure->reason = (Reason)below(w, reason__descriptor.n_values);
    if (below(w, 4) > 0)
        letter->failure->time =
            timestamp_new(w->arena, received_us + PICK(w, int64_t, -40 * DAY_US, -1, 0, 1, DAY_US));
    return arrival;
}

/* In any state, and received in an earlier month, often at its very edge. */
static Letter *random_old_letter(World *w)
{
    int64_t received_us = month_start_us(month_of(clock_now_us()) - 1 - below(w, 3)) +
                          PICK(w, int64_t, -1, 0, 1, 999, 1000, below(w, 28) * DAY_US);
    Letter *letter = random_arrival(w, received_us)->letter;
    letter->receive_time = timestamp_new(w->arena, received_us);
    letter->state = (State)below(w, state__descriptor.n_values);
    letter->replay_count = (uint32_t)below(w, 3);
    letter->trace_id = random_trace_id(w);
    letter->job_id = PICK(w, const char *, "", "018e0df0-0000-7000-8000-00000000000a",
                          "018E0DF0-0000-7000-8000-00000000000B");
    if (below(w, 10) == 0)
        letter->message = NULL;
    return letter;
}

static void add_letters(World *w)
{
    Arrival *arrivals[BATCH_LETTERS];
    Letter *old[BATCH_LETTERS];
    ImportResult *results[BATCH_LETTERS];
    for (size_t i = 0; i < BATCH_LETTERS; i++) {
        arrivals[i] = random_arrival(w, clock_now_us());
        old[i] = random_old_letter(w);
    }
    fixture_store(w->f, arrivals, BATCH_LETTERS);

    Archive archive = {.config = w->f->config, .db = w->f->db};
    ImportOptions placing = {
        .config = w->f->config, .audit_id = id_new(clock_now_us()), .audit = AUDIT_ENTRY__INIT};
    Error err;
    assert_ok(letters_import(&archive, &placing, old, BATCH_LETTERS, w->arena, results, &err));
    for (size_t i = 0; i < BATCH_LETTERS; i++)
        assert_string_equal(results[i]->error, "");
}

/* Their index covers only the letters that arrive from now on. */
static void add_keys(World *w)
{
    BusinessKey *keys = ARENA_NEW(w->arena, BusinessKey, 2);
    Error err;
    keys[0].name = "order";
    keys[1].name = "tenant";
    w->f->config->keys = (BusinessKeys){keys, 2, NULL};
    assert_ok(field_parse_definition(w->arena, "body./order", NULL, &keys[0].field, &err) &&
              field_parse_definition(w->arena, "header.tenant", NULL, &keys[1].field, &err) &&
              business_keys_register(w->f->db, &w->f->config->keys, &err) &&
              db_execute(w->f->db, "UPDATE business_key SET indexed_since = $1",
                         DB_VALUES(db_id(id_floor(clock_now_us()))), &err));
}

/* To the microsecond, and within one of `time_us`. */
static const char *time_near(World *w, int64_t time_us)
{
    time_us += below(w, 3) - 1;
    return arena_printf(w->arena, "%.19s.%06dZ", time_format(w->arena, time_us),
                        (int)(time_us % SECOND_US));
}

/* Mostly one that some letter has. */
static const char *value_for(World *w, const char *name)
{
    const Letter *some = w->all.letters[below(w, w->all.count)];
    const struct {
        const char *name;
        const char *value;
    } values[] = {
        {"id", some->id},
        {"cause", some->cause_id},
        {"job", *some->job_id ? some->job_id : some->id},
        {"broker", some->origin->broker},
        {"queue", PICK(w, const char *, some->origin->queue, "order.*", "*", "none")},
        {"reason", proto_enum_word(w->arena, &reason__descriptor, (int)some->failure->reason)},
        {"state", proto_enum_word(w->arena, &state__descriptor, (int)some->state)},
        {"replays", PICK(w, const char *, "0", ">0", "1..2")},
        {"is", "doubtful"},
        {"since", time_near(w, letter_failed_at_us(some))},
        {"until", time_near(w, letter_failed_at_us(some))},
        {"received-since", time_near(w, timestamp_to_us(some->receive_time))},
        {"received-until", time_near(w, timestamp_to_us(some->receive_time))},
        {"trace", *some->trace_id ? some->trace_id : "none"},
        {"key.order", PICK(w, const char *, "7", "7.0", "\"\"")},
        {"body", "7"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        if (g_str_equal(values[i].name, name))
            return values[i].value;
    return query_quote(w->arena, random_value(w));
}

static const char *random_query(World *w)
{
    const char *query = "";
    for (int terms = 1 + below(w, 3); terms > 0; terms--) {
        const char *name =
            PICK(w, const char *, "id", "cause", "job", "broker", "queue", "reason", "state",
                 "replays", "is", "since", "until", "received-since", "received-until", "trace",
                 "message-id", "correlation-id", "key.order", "key.tenant", "body");
        query = arena_printf(w->arena, "%s %s%s:%s", query, below(w, 5) ? "" : "-", name,
                             value_for(w, name));
        while (below(w, 4) == 0)
            query = arena_printf(w->arena, "%s,%s", query, value_for(w, name));
    }
    return query;
}

static size_t check_query(World *w, const char *text)
{
    const Query *query = fixture_query(w->f, text);
    bool oldest_first = below(w, 2);
    Found found = fixture_search(w->f, text, oldest_first, PICK(w, size_t, 33, 1000));
    size_t expected = 0;
    for (size_t i = 0; i < w->all.count; i++) {
        const Letter *letter = w->all.letters[oldest_first ? i : w->all.count - 1 - i];
        if (!query_matches(query, letter))
            continue;
        if (expected >= found.count || strcmp(found.letters[expected]->id, letter->id) != 0)
            fail_msg("\"%s\" missed %s", text, letter->id);
        expected++;
    }
    uint64_t counted = expected;
    Error err;
    bool is_counted = false;
    assert_ok(causes_count_letters(w->f->db, query, NULL, &is_counted, &counted, &err));
    if (found.count != expected || counted != expected)
        fail_msg("\"%s\" found %zu and counted %zu, not %zu", text, found.count, (size_t)counted,
                 expected);
    return expected;
}

static void random_queries_find_what_the_matcher_accepts(void **state)
{
    const char *seed = g_getenv("DLO_TEST_SEED") ? g_getenv("DLO_TEST_SEED") : "1";
    print_message("DLO_TEST_SEED=%s\n", seed);
    g_autoptr(GRand) random = g_rand_new_with_seed(g_str_hash(seed));
    StoreFixture *f = *state;
    World world = {f, f->arena, random, {0}};
    add_letters(&world);
    add_keys(&world);
    add_letters(&world);
    world.all = fixture_search(f, "", true, 1000);
    assert_int_equal(world.all.count, fixture_number(f, "SELECT count(*) FROM letter"));

    size_t selective = 0;
    for (int i = 0; i < QUERY_COUNT; i++) {
        size_t matches = check_query(&world, random_query(&world));
        selective += matches > 0 && matches < world.all.count;
    }
    assert_true(selective > QUERY_COUNT / 2);
    fixture_check_counters(f);
}

int main(void)
{
    const struct CMUnitTest tests[] = {STORE_TEST(random_queries_find_what_the_matcher_accepts)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
