/* store/letters/months.h: the monthly partitions, and the fence around each. */
#pragma once
#include "base/id.h"
#include "store/store.h"

int month_of_id(Id id);
/* Makes the month's partitions unless they exist. Call it outside a transaction. */
MUST_USE bool month_ensure(Db *db, int month, Error *err);
/* The first thing in any transaction that stores or changes these letters. */
MUST_USE bool months_fence(Db *db, const Id *ids, size_t count, Error *err);

/* A time after the id of every letter, stored or archived. It is ahead of this replica's clock when
 * another's was. */
MUST_USE bool letters_end_time(Db *db, int64_t *time_us, Error *err);

/* For a whole transaction that takes a fence exclusively, or another lock that intake needs, and so
 * waits only briefly. Pauses after each timeout, so that those who were held up can go on. */
typedef bool Transaction(Db *db, void *context, Error *err);
MUST_USE bool retry_after_timeouts(Db *db, Transaction *transaction, void *context, Error *err);
