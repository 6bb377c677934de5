/* store/archive/retention.h: deleting letters whose time is over, and the space that they leave. */
#pragma once
#include "dlo/v1/dead_letter_service.pb-c.h"
#include "store/archive/due.h"

/* In one transaction, with its audit entry. Passes over a letter that has changed since it was
 * judged, or that a job or the archive still needs. Adds to `*deleted`. */
MUST_USE bool retention_delete(Db *db, DueLetters letters, Id audit_id, AuditEntry audit,
                               uint64_t *deleted, Error *err);
/* Forgets some of the sends of letters that were deleted before that time. */
MUST_USE bool retention_expire_sends(Db *db, int64_t before_us, bool *more, Error *err);

/* Takes the archive's lease if some month has deletions that were not weighed yet. Otherwise
 * `*lease` is no id. */
MUST_USE bool retention_lease_take(Db *db, int64_t lease_us, Id *lease, Error *err);
/* Rebuilds each of those months that has lost enough. */
MUST_USE bool retention_reclaim(Db *db, Id lease, Error *err);
