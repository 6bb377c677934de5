/* store/pg/connection.c: connecting, waiting with deadlines, and what PostgreSQL's errors mean. */
#include "store/pg/connection.h"

#include "base/clock.h"
#include "base/thread.h"

#include <poll.h>
#include <string.h>

enum {
    WATCH_INTERVAL_MS = 100
};

bool connection_check_url(const char *url, Error *err)
{
    /* libpq's own complaint would quote the URL, password and all. */
    PQconninfoOption *options = PQconninfoParse(url, NULL);
    PQconninfoFree(options);
    return options || error_set(err, ERROR_INVALID,
                                "the database URL is not valid: write "
                                "postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with special "
                                "characters percent-encoded");
}

static const char *option_of(const PQconninfoOption *options, const char *keyword)
{
    while (options->keyword && !g_str_equal(options->keyword, keyword))
        options++;
    return options->val;
}

/* A URL that names no database means its user's. */
static const char *database_of(const PQconninfoOption *options)
{
    const char *name = option_of(options, "dbname");
    return name ? name : option_of(options, "user");
}

bool connection_same_place(const char *url, const char *other)
{
    static const char *const places[] = {"host", "hostaddr", "port", "service", "options"};
    PQconninfoOption *a = PQconninfoParse(url, NULL);
    PQconninfoOption *b = PQconninfoParse(other, NULL);
    bool is_same = g_strcmp0(database_of(a), database_of(b)) == 0;
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++)
        is_same &= g_strcmp0(option_of(a, places[i]), option_of(b, places[i])) == 0;
    PQconninfoFree(a);
    PQconninfoFree(b);
    return is_same;
}

static bool unreachable(const PGconn *pg, Error *err)
{
    const char *text = PQerrorMessage(pg);
    return error_set(err, ERROR_UNAVAILABLE, "PostgreSQL is unavailable: %.*s",
                     (int)strcspn(text, "\n"), text);
}

/* `warned` is NULL when nobody asks. */
static void note_warning(void *warned, const PGresult *notice)
{
    if (warned &&
        g_strcmp0(PQresultErrorField(notice, PG_DIAG_SEVERITY_NONLOCALIZED), "WARNING") == 0)
        *(bool *)warned = true;
}

bool connection_open(const char *url, PGconn **out, Error *err)
{
    /* The URL overrides what stands before it. */
    const char *const names[] = {"connect_timeout",  "target_session_attrs",
                                 "application_name", "keepalives_idle",
                                 "tcp_user_timeout", "dbname",
                                 "client_encoding",  NULL};
    const char *const values[] = {"3", "read-write", "dlo", "15", "30000", url, "UTF8", NULL};
    PGconn *pg = PQconnectdbParams(names, values, true);
    if (PQstatus(pg) != CONNECTION_OK || PQsetnonblocking(pg, true) != 0) {
        unreachable(pg, err);
        PQfinish(pg);
        return false;
    }
    PQsetNoticeReceiver(pg, note_warning, NULL);
    *out = pg;
    return true;
}

bool connection_server_is_up(const char *url)
{
    const char *const names[] = {"connect_timeout", "dbname", NULL};
    const char *const values[] = {"3", url, NULL};
    return PQpingParams(names, values, true) == PQPING_OK;
}

bool connection_is_idle(PGconn *pg)
{
    /* A server has nothing to say to an idle client but goodbye. */
    struct pollfd socket = {.fd = PQsocket(pg), .events = POLLIN};
    return PQtransactionStatus(pg) == PQTRANS_IDLE && poll(&socket, 1, 0) == 0;
}

bool connection_is_open(const Db *db, Error *err)
{
    return db->pg || error_set(err, ERROR_UNAVAILABLE, "the connection to PostgreSQL was lost");
}

static void *send_cancel(void *cancel)
{
    char ignored[256];
    PQcancel(cancel, ignored, sizeof ignored);
    PQfreeCancel(cancel);
    return NULL;
}

static void abandon(Db *db)
{
    /* PQcancel has no deadline, so it gets a thread of its own. */
    PGcancel *cancel = PQstatus(db->pg) == CONNECTION_OK ? PQgetCancel(db->pg) : NULL;
    if (cancel)
        pthread_detach(thread_start("cancel", send_cancel, cancel));
    g_clear_pointer(&db->pg, PQfinish);
}

static bool may_go_on(const Db *db, int64_t deadline_us, Error *err)
{
    if (atomic_load(db->interrupted))
        return error_set(err, ERROR_UNAVAILABLE, "dlo is stopping");
    if (clock_steady_us() > deadline_us)
        return error_set(err, ERROR_UNAVAILABLE, "PostgreSQL did not answer within %.0f s",
                         (double)db->timeout_us / SECOND_US);
    return !db->watch || db->watch(db->watch_context, err);
}

/* Returns once PQgetResult would not block. */
static bool wait_for_result(Db *db, int64_t deadline_us, Error *err)
{
    for (;;) {
        int unsent = PQflush(db->pg);
        if (unsent < 0)
            return unreachable(db->pg, err);
        if (!unsent && !PQisBusy(db->pg))
            return true;
        struct pollfd socket = {.fd = PQsocket(db->pg),
                                .events = unsent ? POLLIN | POLLOUT : POLLIN};
        if (poll(&socket, 1, WATCH_INTERVAL_MS) <= 0 && !may_go_on(db, deadline_us, err))
            return false;
        if (!PQconsumeInput(db->pg))
            return unreachable(db->pg, err);
    }
}

static ErrorCode code_of_state(const char *state)
{
    /* Connection, read-only, rollback, resources, lock, shutdown and I/O trouble all pass. */
    static const char *const passing[] = {"08", "25006", "25P03", "40", "53", "55P03", "57", "58"};
    for (size_t i = 0; i < G_N_ELEMENTS(passing); i++)
        if (g_str_has_prefix(state, passing[i]))
            return ERROR_UNAVAILABLE;
    return strcmp(state, "23505") == 0 ? ERROR_CONFLICT : ERROR_INTERNAL;
}

static bool explain(Db *db, const PGresult *result, Error *err)
{
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    /* The detail, which may quote a row, is left out. */
    if (state)
        error_set(err, code_of_state(state), "PostgreSQL: %s",
                  PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY));
    else
        unreachable(db->pg, err);
    /* A server that was demoted stays read-only, so look for the primary again. */
    if (!state || PQstatus(db->pg) != CONNECTION_OK || strcmp(state, "25006") == 0)
        g_clear_pointer(&db->pg, PQfinish);
    return false;
}

static bool is_deferring(const Db *db)
{
    return PQpipelineStatus(db->pg) != PQ_PIPELINE_OFF;
}

bool connection_check_sent(Db *db, int sent, Error *err)
{
    if (sent == 1)
        return true;
    unreachable(db->pg, err);
    abandon(db);
    return false;
}

/* True when `result` answers a deferred query, which then owns it. */
static bool keep_for_query(Db *db, PGresult *result)
{
    bool is_kept = false;
    db->deferred--;
    for (DeferredQuery *query = db->queries; query < db->queries + DEFERRED_QUERIES_MAX; query++) {
        if (query->place > 0 && --query->place == 0 &&
            (PQresultStatus(result) == PGRES_TUPLES_OK ||
             PQresultStatus(result) == PGRES_COMMAND_OK)) {
            query->result = result;
            is_kept = true;
        }
    }
    return is_kept;
}

void connection_forget_queries(Db *db)
{
    for (DeferredQuery *query = db->queries; query < db->queries + DEFERRED_QUERIES_MAX; query++) {
        PQclear(query->result);
        *query = (DeferredQuery){0};
    }
}

/* Keeps the first failure in `*kept`, else the last result. False if the connection is lost. */
static bool read_results(Db *db, PGresult **kept, Error *err)
{
    int64_t deadline_us = clock_steady_us() + db->timeout_us;
    while (PQresultStatus(*kept) != PGRES_COPY_IN) {
        if (!wait_for_result(db, deadline_us, err))
            return false;
        PGresult *next = PQgetResult(db->pg);
        /* In a pipeline, NULL only ends one statement's results. */
        if (!next && (!is_deferring(db) || PQstatus(db->pg) != CONNECTION_OK))
            return !is_deferring(db) || unreachable(db->pg, err);
        if (PQresultStatus(next) == PGRES_PIPELINE_SYNC) {
            PQclear(next);
            return PQexitPipelineMode(db->pg) == 1 || unreachable(db->pg, err);
        }
        if (next && db->deferred > 0 && keep_for_query(db, next))
            continue;
        bool replaces = next && (!*kept || PQresultStatus(*kept) != PGRES_FATAL_ERROR);
        PQclear(replaces ? *kept : next);
        *kept = replaces ? next : *kept;
    }
    return true;
}

bool connection_await(Db *db, PGresult **out, Error *err)
{
    PGresult *result = NULL;
    if (is_deferring(db) && !connection_check_sent(db, PQpipelineSync(db->pg), err))
        return false;
    bool connected = read_results(db, &result, err);
    if (!connected)
        abandon(db);
    if (!connected ||
        (result && PQresultStatus(result) == PGRES_FATAL_ERROR && !explain(db, result, err))) {
        PQclear(result);
        return false;
    }
    *out = result;
    return true;
}

bool connection_await_success(Db *db, int sent, Error *err)
{
    PGresult *result = NULL;
    bool succeeded = connection_check_sent(db, sent, err) && connection_await(db, &result, err);
    PQclear(result);
    return succeeded;
}

bool connection_catch_up(Db *db, Error *err)
{
    return connection_is_open(db, err) &&
           (!is_deferring(db) || connection_await_success(db, 1, err));
}

bool connection_catch_up_noting_warnings(Db *db, bool *warned, Error *err)
{
    *warned = false;
    PQsetNoticeReceiver(db->pg, note_warning, warned);
    bool succeeded = connection_catch_up(db, err);
    if (db->pg)
        PQsetNoticeReceiver(db->pg, note_warning, NULL);
    return succeeded;
}
