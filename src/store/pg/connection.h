/* store/pg/connection.h: one libpq connection, on which no wait is endless. */
#pragma once
#include "store/store.h"

#include <libpq-fe.h>
#include <stdatomic.h>

struct Db {
    PGconn *pg; /* NULL once it is lost. */
    Store *store;
    bool reserved;
    const atomic_bool *interrupted;
    int64_t timeout_us;
    DbWatch *watch;
    void *watch_context;
    int deferred;     /* Statements whose results have not been read. */
    int wanted;       /* The place among them of the query that was deferred, or 0. */
    PGresult *answer; /* That query's result. */
};

MUST_USE bool connection_check_url(const char *url, Error *err);
MUST_USE bool connection_open(const char *url, PGconn **out, Error *err);
bool connection_server_is_up(const char *url);
/* Whether an unused connection can still be trusted. */
bool connection_is_idle(PGconn *pg);

/* Fails when the connection was lost earlier. */
MUST_USE bool connection_is_open(const Db *db, Error *err);
/* Takes libpq's word on the sending of a statement, and gives up the connection if it failed. */
MUST_USE bool connection_check_sent(Db *db, int sent, Error *err);
/* Waits for the answers to all that was sent: the last result, or the invitation to COPY. The
 * caller clears it. */
MUST_USE bool connection_await(Db *db, PGresult **out, Error *err);
/* Both, when only success matters. */
MUST_USE bool connection_await_success(Db *db, int sent, Error *err);
/* Runs `sql`, and says whether the server sent a warning meanwhile. */
MUST_USE bool connection_run_noting_warnings(Db *db, const char *sql, bool *warned, Error *err);
/* Waits for the statements that were deferred, if there are any. */
MUST_USE bool connection_catch_up(Db *db, Error *err);
