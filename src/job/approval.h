/* job/approval.h: whether a replay or an erasure needs a second person, and who is one. Pure. */
#pragma once
#include "base/lists.h"
#include "base/sum.h"
#include "letter/field.h"

/* The config's `approval`. With neither limit, nothing waits. */
typedef struct {
    int64_t above;
    Field sum; /* Its text is NULL when it is not set. */
    const char *above_sum;
    int64_t window_us;
    int64_t expiry_us;

    bool has_above;
    ExactSum sum_limit;
} ApprovalPolicy;

/* How much a job does, or several together. */
typedef struct {
    uint64_t letters;
    const char *sum_field; /* What `amount` is the sum of; "" or NULL when nothing was added up. */
    ExactSum amount;       /* Never negative. */
    uint64_t unsummed;     /* Letters whose amount could not be read. */
} Weight;

/* Whether it has any limit for such a job. An erasure has only that of the count. */
bool approval_applies(const ApprovalPolicy *policy, bool is_erasure);
/* Why the job must wait, in words, or NULL. `recent` is what the person who starts it has done of
 * the same kind within the window, without approval. */
const char *approval_reason(Arena *arena, const ApprovalPolicy *policy, bool is_erasure,
                            const Weight *job, const Weight *recent);
/* How many more letters `above` leaves that person. */
uint64_t approval_allowance(const ApprovalPolicy *policy, const Weight *recent);

/* Digests of the name, whatever its letter case, and of the subject unless that is NULL or empty.
 * They are stored, so they must never change. */
Numbers person_keys(Arena *arena, const char *name, const char *subject);
/* Whether they share a name or a subject. */
bool person_is_among(Numbers person, Numbers people);
