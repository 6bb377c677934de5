/* store/pg/statement_test.c: connections, transactions and the binary format. */
#include "base/clock.h"
#include "store/pg/connection.h"
#include "store/pg/statement.h"
#include "support/store_fixture.h"

/* A script of several statements cannot be prepared. */
static void every_statement_fits_the_schema(void **state)
{
    StoreFixture *f = *state;
    int wrong = 0;
    for (const EmbeddedFile *file = sql_files; file->name; file++) {
        if (strchr(file->content, '$') == NULL &&
            strstr(file->content, ";\n") != file->content + file->size - 2)
            continue;
        PGresult *result = PQprepare(f->db->pg, "", file->content, 0, NULL);
        /* Parameters bring their types at run time, so a statement need not name them. */
        const char *sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);
        if (sqlstate &&
            !g_strv_contains((const char *[]){"42725", "42P18", "42P08", NULL}, sqlstate)) {
            print_error("%s: %s", file->name, PQresultErrorMessage(result));
            wrong++;
        }
        PQclear(result);
    }
    assert_int_equal(wrong, 0);
}

static void values_come_back_as_they_went(void **state)
{
    StoreFixture *f = *state;
    Id id = id_new(clock_now_us());
    int64_t numbers[] = {INT64_MIN, -1, 0, INT64_MAX};
    g_autoptr(Rows) rows = NULL;
    Error err;
    assert_ok(db_query(f->db, "SELECT $1, $2, $3, $4, $5, $6, $7, $8 IS NULL, $9 IS NULL",
                       DB_VALUES(db_int2(-2), db_real(0.1), db_time(-1), db_id(id),
                                 db_bytes(BYTES("a\0b")), db_ints(f->arena, numbers, 4),
                                 db_ids(f->arena, NULL, 0), db_bytes(bytes_of(NULL, 0)),
                                 db_id(id_of(""))),
                       &rows, &err));
    size_t count = 0;
    assert_true(rows_next(rows));
    assert_int_equal(rows_int(rows), -2);
    assert_true(rows_real(rows) == 0.1);
    assert_int_equal(rows_time(rows), -1);
    assert_true(id_equal(rows_id(rows), id));
    assert_bytes(rows_bytes(rows), BYTES("a\0b"));
    assert_memory_equal(rows_ints(rows, f->arena, &count), numbers, sizeof numbers);
    rows_ids(rows, f->arena, &count);
    assert_int_equal(count, 0);
    assert_false(rows_bool(rows));
    assert_true(rows_bool(rows));
}

static void a_failed_transaction_does_not_pass_for_committed(void **state)
{
    StoreFixture *f = *state;
    Error err;
    assert_ok(db_begin(f->db, &err));
    assert_false(db_script(f->db, "SELECT 1 / 0", &err));
    assert_false(db_commit(f->db, &err));
}

static void a_deferred_failure_fails_the_commit_with_its_own_error(void **state)
{
    StoreFixture *f = *state;
    const char *insert = "INSERT INTO month VALUES (1)";
    Error err;
    assert_ok(db_begin(f->db, &err) && db_defer(f->db, insert, DB_NO_VALUES, &err) &&
              db_defer(f->db, insert, DB_NO_VALUES, &err) &&
              db_defer(f->db, "SELECT 1", DB_NO_VALUES, &err));
    assert_false(db_commit(f->db, &err));
    assert_int_equal(err.code, ERROR_CONFLICT);
    db_rollback(f->db);
    assert_int_equal(fixture_number(f, "SELECT count(*) FROM month WHERE month = 1"), 0);
}

static void a_connection_lost_among_deferred_statements_leaves_no_doubt(void **state)
{
    StoreFixture *f = *state;
    Error err;
    assert_ok(
        db_begin(f->db, &err) &&
        db_defer(f->db, "SELECT pg_terminate_backend(pg_backend_pid())", DB_NO_VALUES, &err) &&
        db_defer(f->db, "SELECT 1", DB_NO_VALUES, &err));
    assert_false(db_commit(f->db, &err));
    assert_int_equal(err.code, ERROR_UNAVAILABLE);
}

static void a_deferred_query_keeps_its_rows_while_others_are_answered(void **state)
{
    StoreFixture *f = *state;
    g_autoptr(Rows) first = NULL;
    g_autoptr(Rows) second = NULL;
    g_autoptr(Rows) third = NULL;
    Error err;
    const char *one = "SELECT 1";
    const char *three = "SELECT 3";
    assert_ok(db_begin(f->db, &err) && db_defer_query(f->db, one, DB_NO_VALUES, &err) &&
              db_defer(f->db, "SELECT 0", DB_NO_VALUES, &err) &&
              db_defer_query(f->db, three, DB_NO_VALUES, &err) &&
              db_query(f->db, "SELECT 2", DB_NO_VALUES, &second, &err) &&
              db_deferred_rows(f->db, three, &third, &err) &&
              db_deferred_rows(f->db, one, &first, &err));
    assert_true(rows_next(first) && rows_next(second) && rows_next(third));
    assert_int_equal(rows_int(first), 1);
    assert_int_equal(rows_int(second), 2);
    assert_int_equal(rows_int(third), 3);
}

static void a_commit_that_is_sent_with_a_failing_statement_does_not_happen(void **state)
{
    StoreFixture *f = *state;
    Error err;
    assert_ok(db_begin(f->db, &err) &&
              db_defer(f->db, "INSERT INTO month VALUES (1)", DB_NO_VALUES, &err) &&
              db_defer(f->db, "SELECT 1 / 0", DB_NO_VALUES, &err));
    assert_false(db_commit_with_deferred(f->db, &err));
    assert_non_null(strstr(err.message, "division by zero"));
    db_rollback(f->db);
    assert_int_equal(fixture_number(f, "SELECT count(*) FROM month"), 0);
}

static void no_statement_is_compiled_and_no_setting_outlives_it(void **state)
{
    StoreFixture *f = *state;
    Error err;
    assert_ok(db_script(f->db, "SET jit = on", &err));
    assert_int_equal(fixture_number(f, "SELECT current_setting('jit')::bool"), false);
    assert_ok(db_script(f->db, "SELECT 1 / current_setting('jit')::bool::int", &err));
}

static void a_deferred_query_fails_with_the_error_before_it(void **state)
{
    StoreFixture *f = *state;
    g_autoptr(Rows) rows = NULL;
    Error err;
    assert_ok(db_begin(f->db, &err) && db_defer(f->db, "SELECT 1 / 0", DB_NO_VALUES, &err) &&
              db_defer_query(f->db, sql_server_time, DB_NO_VALUES, &err));
    assert_false(db_deferred_rows(f->db, sql_server_time, &rows, &err));
    assert_non_null(strstr(err.message, "division by zero"));
}

static void a_kept_plan_is_prepared_once_and_outlives_a_rollback(void **state)
{
    StoreFixture *f = *state;
    const int64_t keys[] = {1, 2, 3};
    for (size_t i = 1; i <= 3; i++) {
        g_autoptr(Rows) rows = NULL;
        Error err;
        assert_ok(db_begin(f->db, &err) &&
                  db_query(f->db, sql_pair_keys_lock, DB_VALUES(db_ints(f->arena, keys, i)), &rows,
                           &err));
        assert_true(rows_next(rows));
        assert_int_equal(fixture_number(f, "SELECT count(*) FROM pair_key"), i);
        db_rollback(f->db);
    }
    assert_int_equal(
        fixture_number(f, "SELECT generic_plans + custom_plans FROM pg_prepared_statements "
                          "WHERE statement LIKE '%INTO pair_key%'"),
        3);
}

static void only_a_file_with_the_suffix_keeps_its_plan(void **state)
{
    StoreFixture *f = *state;
    const char *prepared = "SELECT count(*) FROM pg_prepared_statements";
    int64_t before = fixture_number(f, prepared);
    Error err;
    assert_ok(db_execute(f->db, sql_server_time, DB_NO_VALUES, &err) &&
              db_execute(f->db, arena_strdup(f->arena, sql_pair_keys_lock),
                         DB_VALUES(db_ints(f->arena, NULL, 0)), &err));
    assert_int_equal(fixture_number(f, prepared), before);
}

static void commits_are_durable_whatever_the_session_says(void **state)
{
    StoreFixture *f = *state;
    Error err;
    static const char *const levels[][2] = {{"off", "on"},
                                            {"local", "on"},
                                            {"remote_write", "on"},
                                            {"on", "on"},
                                            {"remote_apply", "remote_apply"}};
    for (size_t i = 0; i < G_N_ELEMENTS(levels); i++) {
        const char *set = arena_printf(f->arena, "SET synchronous_commit = %s", levels[i][0]);
        const char *is_kept = arena_printf(
            f->arena, "SELECT (current_setting('synchronous_commit') = '%s')::int", levels[i][1]);
        assert_ok(db_script(f->db, set, &err) && db_begin(f->db, &err));
        assert_int_equal(fixture_number(f, is_kept), 1);
        db_rollback(f->db);
    }
}

static void confirming_what_was_read_keeps_no_change(void **state)
{
    StoreFixture *f = *state;
    Error err;
    assert_ok(db_script(f->db, "CREATE TABLE note ()", &err) && db_begin(f->db, &err) &&
              db_defer(f->db, "INSERT INTO note DEFAULT VALUES", DB_NO_VALUES, &err));
    assert_ok(db_confirm_reads(f->db, &err));
    assert_false(db_in_transaction(f->db));
    assert_int_equal(fixture_number(f, "SELECT count(*) FROM note"), 0);
}

static void a_statement_that_hangs_is_given_up(void **state)
{
    StoreFixture *f = *state;
    Error err;
    db_set_timeout(f->db, 50 * MILLISECOND_US);
    assert_false(db_script(f->db, "SELECT pg_sleep(600)", &err));
    assert_int_equal(err.code, ERROR_UNAVAILABLE);
    assert_ok(store_ping(f->store, &err));
}

/* Whether the connection that ran it is the next one to be handed out. */
static bool is_kept_after(Store *store, const char *sql, DbValues values)
{
    Error err;
    int backends[2];
    for (size_t i = 0; i < G_N_ELEMENTS(backends); i++) {
        g_autoptr(Db) db = NULL;
        assert_ok(store_acquire(store, &db, &err));
        assert_ok(db_execute(db, sql, values, &err));
        backends[i] = PQbackendPID(db->pg);
    }
    return backends[0] == backends[1];
}

static void a_connection_with_large_buffers_is_not_kept(void **state)
{
    StoreFixture *f = *state;
    Bytes large = bytes_of(ARENA_NEW(f->arena, char, 3 << 20), 3 << 20);
    assert_true(is_kept_after(f->store, "SELECT repeat('x', 1000) FROM generate_series(1, 4000)",
                              DB_NO_VALUES));
    assert_false(is_kept_after(f->store, "SELECT repeat('x', 3 << 20)", DB_NO_VALUES));
    assert_false(is_kept_after(f->store, "SELECT length($1)", DB_VALUES(db_bytes(large))));
}

static void a_bad_url_is_not_quoted(void **state G_GNUC_UNUSED)
{
    Store *store = NULL;
    Error err;
    assert_false(store_open("postgresql://dlo:hunter2%zz@db/dlo", 1, &store, &err));
    assert_int_equal(err.code, ERROR_INVALID);
    assert_null(strstr(err.message, "hunter2"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(every_statement_fits_the_schema),
        STORE_TEST(values_come_back_as_they_went),
        STORE_TEST(a_failed_transaction_does_not_pass_for_committed),
        STORE_TEST(a_deferred_failure_fails_the_commit_with_its_own_error),
        STORE_TEST(a_connection_lost_among_deferred_statements_leaves_no_doubt),
        STORE_TEST(a_deferred_query_keeps_its_rows_while_others_are_answered),
        STORE_TEST(a_commit_that_is_sent_with_a_failing_statement_does_not_happen),
        STORE_TEST(no_statement_is_compiled_and_no_setting_outlives_it),
        STORE_TEST(a_deferred_query_fails_with_the_error_before_it),
        STORE_TEST(only_a_file_with_the_suffix_keeps_its_plan),
        STORE_TEST(a_kept_plan_is_prepared_once_and_outlives_a_rollback),
        STORE_TEST(commits_are_durable_whatever_the_session_says),
        STORE_TEST(confirming_what_was_read_keeps_no_change),
        STORE_TEST(a_statement_that_hangs_is_given_up),
        STORE_TEST(a_connection_with_large_buffers_is_not_kept),
        cmocka_unit_test(a_bad_url_is_not_quoted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
