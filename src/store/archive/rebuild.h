/* store/archive/rebuild.h: giving back the disk space of a month's deleted letters. */
#pragma once
#include "base/id.h"
#include "store/store.h"

/* Swaps the month's partitions for copies of what is left in them, while letters go on changing.
 * When most of the month is left, it only clears up, and autovacuum makes the space reusable. */
MUST_USE bool month_reclaim(Db *db, Id lease, int month, Error *err);

/* The swap, however much is left. */
MUST_USE bool month_rebuild(Db *db, Id lease, int month, Error *err);

/* Deletes the month's look-up rows whose letters are gone. */
MUST_USE bool month_clear_lookups(Db *db, int month, Error *err);
