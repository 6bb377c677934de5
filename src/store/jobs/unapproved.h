/* store/jobs/unapproved.h: what each person has lately replayed or erased without approval. */
#pragma once
#include "base/id.h"
#include "job/approval.h"
#include "store/store.h"

/* Until the transaction ends, no other can weigh a start, on any replica. It comes after the job's
 * lock. */
MUST_USE bool unapproved_lock(Db *db, Error *err);
/* The letters and the amount that count towards the person's limits. */
MUST_USE bool unapproved_sum(Db *db, const ApprovalPolicy *policy, Numbers person, bool is_erasure,
                             Weight *out, Error *err);
/* Under that lock. `id` is the job's, if there is one, and `begins_us` is 0 for now. */
MUST_USE bool unapproved_add(Db *db, Id id, Numbers person, bool is_erasure, const Weight *weight,
                             int64_t begins_us, Error *err);
MUST_USE bool unapproved_sweep(Db *db, Error *err);
