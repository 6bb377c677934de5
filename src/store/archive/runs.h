/* store/archive/runs.h: the queue of archive runs, and the lease that lets one replica work. */
#pragma once
#include "base/id.h"
#include "dlo/v1/archive_service.pb-c.h"
#include "store/store.h"

/* What a run is asked to do. Every run also completes erasures and clears up after lost runs. */
typedef struct {
    Id id;
    const char *actor;
    const char *note;
    bool automatic;
    /* Letters received before these are due. With neither, nothing is moved and nothing expires. */
    int64_t handled_before_us;
    int64_t open_before_us;
    /* Once it has started. */
    Id lease;
} RunOrder;

/* An automatic run is dropped when another run has not ended. */
MUST_USE bool run_add(Db *db, const RunOrder *order, uint64_t total, Error *err);
/* For an erasure. Unless `known_failure` is NULL, the run ends with it even if it does all its
 * work. */
MUST_USE bool run_add_for_erasure(Db *db, const RunOrder *order, const char *known_failure,
                                  Error *err);
/* With no id: the latest run, or NULL. */
MUST_USE bool run_get(Db *db, Id id, Arena *arena, ArchiveRun **out, Error *err);
/* Takes the lease and the oldest run. `out->id` is no id when there is no run or no lease. */
MUST_USE bool run_start(Db *db, int64_t lease_us, Arena *arena, RunOrder *out, Error *err);
/* `failure` is NULL for a run that did all its work. `receipt` may be NULL. */
MUST_USE bool run_end(Db *db, const RunOrder *order, const Error *failure,
                      const ErasureReceipt *receipt, Error *err);
/* When a run last archived all that was due, which may have been nothing; 0 if none ever did. */
MUST_USE bool archive_last_success(Db *db, int64_t *time_us, Error *err);

/* With no time, this gives the lease up. */
MUST_USE bool lease_renew(Db *db, Id lease, int64_t lease_us, Error *err);
/* Begins a transaction during which nobody can take the lease over. Fails with ERROR_CANCELLED
 * when somebody has. */
MUST_USE bool lease_begin(Db *db, Id lease, Error *err);
