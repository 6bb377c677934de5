/* store/store.c: the pool of connections, and transactions. */
#include "store/store.h"

#include "base/clock.h"
#include "base/thread.h"
#include "store/login.h"
#include "store/pg/connection.h"
#include "store/pg/statement.h"

enum {
    RESERVED_PLACES = 2, /* As many as ingest has writers. */
    KEPT_BUFFER_BYTES_MAX = 2 << 20
};

#define ACQUIRE_TIMEOUT_US (5 * SECOND_US)
#define PROMPT_TIMEOUT_US (3 * SECOND_US)

struct Store {
    atomic_bool interrupted;
    pthread_mutex_t mutex;
    pthread_cond_t released;
    char *url;
    unsigned login; /* Rises whenever `url` changes. */
    size_t free_places;
    size_t free_common_places; /* How many more store_acquire may have. */
    size_t reserved_waiting;
    GQueue idle;
};

bool store_open(const char *url, size_t connection_limit, Store **out, Error *err)
{
    if (!connection_check_url(url, err))
        return false;
    Store *store = g_new0(Store, 1);
    store->url = g_strdup(url);
    store->free_places = connection_limit;
    store->free_common_places = connection_limit - MIN(connection_limit / 2, RESERVED_PLACES);
    pthread_mutex_init(&store->mutex, NULL);
    pthread_cond_init(&store->released, NULL);
    *out = store;
    return true;
}

static void close_idle(Store *store)
{
    while (!g_queue_is_empty(&store->idle))
        PQfinish(g_queue_pop_head(&store->idle));
}

void store_close(Store *store)
{
    if (!store)
        return;
    close_idle(store);
    g_free(store->url);
    g_free(store);
}

void store_interrupt(Store *store)
{
    atomic_store(&store->interrupted, true);
}

static char *copy_url(Store *store)
{
    LOCK(&store->mutex);
    return g_strdup(store->url);
}

bool store_same_place(Store *store, Store *other)
{
    g_autofree char *url = copy_url(store);
    g_autofree char *other_url = copy_url(other);
    return connection_same_place(url, other_url);
}

/* The old connections are given up, since their user may soon be dropped, in mid-commit. */
void store_change_login(Store *store, const char *url)
{
    LOCK(&store->mutex);
    g_free(store->url);
    store->url = g_strdup(url);
    store->login++;
    close_idle(store);
}

static PGconn *take_idle(Store *store, unsigned *login)
{
    LOCK(&store->mutex);
    *login = store->login;
    PGconn *pg = NULL;
    while ((pg = g_queue_pop_head(&store->idle)) && !connection_is_idle(pg))
        PQfinish(pg);
    return pg;
}

static bool connect_db(Store *store, bool reserved, Db **out, Error *err)
{
    g_autoptr(Db) db = g_new(Db, 1);
    *db = (Db){.store = store,
               .reserved = reserved,
               .interrupted = &store->interrupted,
               .timeout_us = STATEMENT_TIMEOUT_US};
    db->pg = take_idle(store, &db->login);
    if (atomic_load(&store->interrupted))
        return error_set(err, ERROR_UNAVAILABLE, "dlo is stopping");
    g_autofree char *url = db->pg ? NULL : copy_url(store);
    if (!db->pg && !connection_open(url, &db->pg, err))
        return false;
    *out = g_steal_pointer(&db);
    return true;
}

/* Those who wait for a reserved place come first. */
static size_t common_room(const Store *store)
{
    size_t unwanted = store->free_places - MIN(store->reserved_waiting, store->free_places);
    return MIN(store->free_common_places, unwanted);
}

static bool take_place(Store *store, bool reserved, int64_t timeout_us, Error *err)
{
    int64_t deadline_us = clock_steady_us() + timeout_us;
    LOCK(&store->mutex);
    store->reserved_waiting += reserved;
    bool in_time = true;
    while (in_time && (reserved ? store->free_places : common_room(store)) == 0)
        in_time = condition_wait_until(&store->released, &store->mutex, deadline_us);
    store->reserved_waiting -= reserved;
    if (!in_time) {
        pthread_cond_broadcast(&store->released);
        return error_set(err, ERROR_UNAVAILABLE,
                         "every connection to PostgreSQL is busy (limits.database_connections)");
    }
    store->free_places--;
    store->free_common_places -= !reserved;
    return true;
}

bool store_acquire(Store *store, Db **out, Error *err)
{
    return take_place(store, false, ACQUIRE_TIMEOUT_US, err) && connect_db(store, false, out, err);
}

static bool take_spare_place(Store *store)
{
    LOCK(&store->mutex);
    bool is_spare = common_room(store) >= 2;
    store->free_places -= is_spare;
    store->free_common_places -= is_spare;
    return is_spare;
}

Db *store_acquire_spare(Store *store)
{
    Db *spare = NULL;
    Error ignored;
    return take_spare_place(store) && connect_db(store, false, &spare, &ignored) ? spare : NULL;
}

Db *db_acquire_second(const Db *db)
{
    Db *second = store_acquire_spare(db->store);
    if (second)
        db_set_watch(second, db->watch, db->watch_context);
    return second;
}

bool store_acquire_reserved(Store *store, int64_t timeout_us, Db **out, Error *err)
{
    if (!take_place(store, true, MIN(timeout_us, ACQUIRE_TIMEOUT_US), err) ||
        !connect_db(store, true, out, err))
        return false;
    db_set_timeout(*out, timeout_us);
    return true;
}

void db_release(Db *db)
{
    if (!db)
        return;
    db_rollback(db);
    connection_forget_queries(db);
    /* Only closing a connection frees its buffers. A writer would fill them again at once. */
    bool is_worth_keeping = db->reserved || db->largest_message <= KEPT_BUFFER_BYTES_MAX;
    Store *store = db->store;
    LOCK(&store->mutex);
    if (db->pg && db->login == store->login && is_worth_keeping)
        g_queue_push_head(&store->idle, db->pg);
    else
        PQfinish(db->pg);
    store->free_places++;
    store->free_common_places += !db->reserved;
    pthread_cond_broadcast(&store->released);
    g_free(db);
}

void db_set_timeout(Db *db, int64_t timeout_us)
{
    db->timeout_us = timeout_us;
}

void db_set_watch(Db *db, DbWatch *check, void *context)
{
    db->watch = check;
    db->watch_context = context;
}

bool db_in_transaction(const Db *db)
{
    return db->pg && PQtransactionStatus(db->pg) != PQTRANS_IDLE;
}

bool db_begin(Db *db, Error *err)
{
    g_assert(!db_in_transaction(db));
    connection_forget_queries(db);
    return db_defer(db, "BEGIN ISOLATION LEVEL READ COMMITTED", DB_NO_VALUES, err) &&
           db_defer(db, sql_transaction_settings, DB_NO_VALUES, err);
}

bool db_commit(Db *db, Error *err)
{
    if (!connection_catch_up(db, err))
        return false;
    /* PostgreSQL answers the COMMIT of a failed transaction with a successful ROLLBACK. */
    if (PQtransactionStatus(db->pg) != PQTRANS_INTRANS)
        return error_set(err, ERROR_INTERNAL, "there is no transaction to commit");
    return db_commit_with_deferred(db, err);
}

/* The statement before the COMMIT fails in a failed transaction, and the COMMIT is then skipped. */
bool db_commit_with_deferred(Db *db, Error *err)
{
    if (!db_defer(db, sql_transaction_await_standby, DB_NO_VALUES, err))
        return false;
    /* A caller who leaves now must not put the outcome in doubt. */
    DbWatch *watch = db->watch;
    db->watch = NULL;
    bool warned = false;
    bool committed = db_defer(db, "COMMIT", DB_NO_VALUES, err) &&
                     connection_catch_up_noting_warnings(db, &warned, err);
    db->watch = watch;
    /* When its wait for a standby is cancelled, COMMIT succeeds with a warning. That has no code
     * of its own and its text is translated, so any warning counts. */
    if (committed && warned)
        return error_set(err, ERROR_IN_DOUBT,
                         "PostgreSQL has committed, but stopped waiting for its standby");
    if (!committed && !db->pg)
        err->code = ERROR_IN_DOUBT;
    return committed;
}

bool db_confirm_reads(Db *db, Error *err)
{
    g_assert(db_in_transaction(db));
    /* Chained, so that a pooler cannot move on to another server, which never had those rows. */
    return db_script(db, "ROLLBACK AND CHAIN", err) &&
           db_defer(db, sql_transaction_settings, DB_NO_VALUES, err) && db_commit(db, err);
}

void db_rollback(Db *db)
{
    Error ignored;
    int64_t timeout_us = db->timeout_us;
    db->timeout_us = PROMPT_TIMEOUT_US;
    if (db_in_transaction(db) && !db_script(db, "ROLLBACK", &ignored))
        g_clear_pointer(&db->pg, PQfinish);
    db->timeout_us = timeout_us;
}

bool db_query_durably(Db *db, const char *sql, DbValues values, Rows **out, Error *err)
{
    if (db_in_transaction(db))
        return db_query(db, sql, values, out, err);
    g_autoptr(Rows) rows = NULL;
    bool done = db_begin(db, err) && db_query(db, sql, values, &rows, err) &&
                (rows_count(rows) == 0 || db_commit(db, err));
    db_rollback(db);
    if (done)
        *out = g_steal_pointer(&rows);
    return done;
}

bool db_check_standbys(Db *db, Error *err)
{
    if (db_begin(db, err) && db_commit(db, err))
        return true;
    if (err->code != ERROR_IN_DOUBT)
        return false;
    err->code = ERROR_UNAVAILABLE;
    return error_wrap(err, "a commit is not confirmed, as when a synchronous standby is away");
}

bool store_ping(Store *store, Error *err)
{
    g_autoptr(Db) db = NULL;
    g_autoptr(Rows) rows = NULL;
    if (!store_acquire_reserved(store, PROMPT_TIMEOUT_US, &db, err))
        return false;
    if (!db_query(db, sql_ping, DB_NO_VALUES, &rows, err))
        return false;
    if (rows_next(rows) && rows_bool(rows))
        return true;
    g_clear_pointer(&db->pg, PQfinish);
    return error_set(err, ERROR_UNAVAILABLE, "PostgreSQL is read-only");
}

bool store_server_is_up(const Store *store)
{
    g_autofree char *url = copy_url((Store *)store);
    return connection_server_is_up(url);
}
