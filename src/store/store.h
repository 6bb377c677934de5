/* store/store.h: PostgreSQL as the rest of dlo sees it: a pool of connections and transactions. */
#pragma once
#include "base/error.h"

#include <stdint.h>

typedef struct Store Store; /* Shared by all threads. */
typedef struct Db Db;       /* One connection, used by one thread at a time. */

/* Checks the URL, and connects only when a connection is wanted. */
MUST_USE bool store_open(const char *url, size_t connection_limit, Store **out, Error *err);
void store_close(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_close)
/* Makes every wait for PostgreSQL fail, now and later, so that a stop is never held up. */
void store_interrupt(Store *store);

#define STATEMENT_TIMEOUT_US (30 * SECOND_US)

/* Fails with ERROR_UNAVAILABLE, within seconds, when PostgreSQL is down or no connection is free.
 * Hold one connection at a time, and never while waiting for a broker. */
MUST_USE bool store_acquire(Store *store, Db **out, Error *err);
/* It never waits: NULL unless one is free, and one more besides. */
Db *store_acquire_spare(Store *store);
/* The same, watched as `db` is, for work that two connections do sooner. */
Db *db_acquire_second(const Db *db);
/* The same as store_acquire, but ahead of its callers, and from places within the limit that they
 * cannot have: for ingest and for leases, which searches must never hold up. */
MUST_USE bool store_acquire_reserved(Store *store, int64_t timeout_us, Db **out, Error *err);
/* Rolls back an open transaction. */
void db_release(Db *db);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Db, db_release)

/* Both last until the connection is released. A statement is cancelled when it takes longer than
 * the timeout (30 s unless set), or when `check`, asked a few times a second, fails. */
void db_set_timeout(Db *db, int64_t timeout_us);
typedef bool DbWatch(void *context, Error *err);
void db_set_watch(Db *db, DbWatch *check, void *context);

/* The order of locks: month fences, pair keys, dedupe keys, letters by id, jobs, causes. */
MUST_USE bool db_begin(Db *db, Error *err);
/* Once true, all that the transaction wrote or read is durable, on the synchronous standbys too.
 * No answer, or a wait for a standby that was cut short, is ERROR_IN_DOUBT. A retry may then find
 * rows that only the primary has, so whoever acts on what it found must commit as well. */
MUST_USE bool db_commit(Db *db, Error *err);
/* The same in one round trip with the statements that were deferred, so that they too are in doubt
 * when there is no answer. */
MUST_USE bool db_commit_with_deferred(Db *db, Error *err);
/* Ends the transaction without its changes, but waits as db_commit does for all that it read: for
 * a retry that finds its work already done. */
MUST_USE bool db_confirm_reads(Db *db, Error *err);
/* Does nothing outside a transaction. */
void db_rollback(Db *db);
bool db_in_transaction(const Db *db);
/* Commits nothing, to learn whether a commit would be confirmed. It is never in doubt. */
MUST_USE bool db_check_standbys(Db *db, Error *err);

/* True when PostgreSQL answers and takes writes. */
MUST_USE bool store_ping(Store *store, Error *err);
/* True when PostgreSQL takes connections, whether or not it would take ours. */
bool store_server_is_up(const Store *store);
