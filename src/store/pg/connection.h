/* store/pg/connection.h: one libpq connection, on which no wait is endless. */
#pragma once
#include "store/store.h"

#include <libpq-fe.h>
#include <stdatomic.h>

enum {
    DEFERRED_QUERIES_MAX = 12
};

typedef struct {
    const char *sql; /* NULL for a free slot. */
    int place;       /* Among the statements whose results have not been read. */
    PGresult *result;
} DeferredQuery;

struct Db {
    PGconn *pg; /* NULL once it is lost. */
    Store *store;
    unsigned login; /* Which of the store's URLs it was opened with. */
    bool reserved;
    const atomic_bool *interrupted;
    int64_t timeout_us;
    DbWatch *watch;
    void *watch_context;
    /* The bytes of the largest statement or row. libpq's buffers grow to that, and never shrink. */
    size_t largest_message;
    int deferred; /* Statements whose results have not been read. */
    DeferredQuery queries[DEFERRED_QUERIES_MAX];
};

MUST_USE bool connection_check_url(const char *url, Error *err);
MUST_USE bool connection_open(const char *url, PGconn **out, Error *err);
/* Whether two valid URLs name the same server and database, whatever their logins. */
bool connection_same_place(const char *url, const char *other);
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
/* Waits for the statements that were deferred, and says whether the server sent a warning. */
MUST_USE bool connection_catch_up_noting_warnings(Db *db, bool *warned, Error *err);
/* Drops the results of deferred queries that nobody asked for. */
void connection_forget_queries(Db *db);
/* Waits for the statements that were deferred, if there are any. */
MUST_USE bool connection_catch_up(Db *db, Error *err);
