/* store/jobs/plans.h: turning the letters that a plan found into a job. */
#pragma once
#include "job/once_per.h"
#include "job/order.h"
#include "store/jobs/jobs.h"

#define SORT_TIMEOUT_US (10 * MINUTE_US)

/* A letter that may be sent. */
typedef struct {
    Id letter;
    int64_t cause;
    uint32_t revision;
    uint32_t target; /* Both are the planner's own numbers, which come back in its groups. */
    int repair;
    uint32_t redirect; /* Its number, or 0. */
    bool in_lane;      /* The letters of a lane are sent in the order of their offsets. */
    int64_t lane;
    int64_t lane_offset;
    LetterValues values;
    /* It is not to be sent. It has been, and so its values count as taken, unless it is also added
     * as a letter to send. */
    bool is_precedent;
    /* With --order-by. Its lane then only shows where the target keeps no order. */
    bool is_ordered;
    OrderPlace place;
    bool is_left_out;   /* It is not to be sent, and holds back the later letters of its account. */
    const char *amount; /* For `approval.sum`, without its sign; or NULL. */
    bool is_unsummed;
} Candidate;

MUST_USE bool plan_add(Db *db, Id job, const Candidate *candidates, size_t count, Error *err);
/* Pages through the letters that a job has sent to the target, or may have, and that have not died
 * again. Zeroed at first. */
typedef struct {
    Id job;
    Id letter;
} SentCursor;
typedef struct {
    Id letter;
    uint32_t target; /* An index into `targets`. */
} SentLetter;
/* `*found` is 0 after the last. */
MUST_USE bool letters_sent_to(Db *db, Target *const *targets, size_t count, SentCursor *cursor,
                              size_t limit, Arena *arena, SentLetter **out, size_t *found,
                              Error *err);

/* How many more were sent there, and deleted by retention within `dedupe_window`. */
MUST_USE bool deleted_letters_sent_to(Db *db, Target *const *targets, size_t count, uint64_t *out,
                                      Error *err);

/* A started job that has yet to send some of a plan's candidates. */
typedef struct {
    const Job *job;
    uint64_t count;
    bool is_hidden; /* From a caller who has only those `origins`. */
} PlanOverlap;
typedef struct {
    PlanOverlap *items;
    size_t count;
} PlanOverlaps;
/* The ten largest, without jobs that send copies. */
MUST_USE bool plan_overlaps(Db *db, Id job, const Numbers *origins, Arena *arena, PlanOverlaps *out,
                            Error *err);

/* Forgets the candidates. */
MUST_USE bool plan_clear(Db *db, Id job, Error *err);

typedef struct {
    uint64_t limit;       /* 0 is none. */
    OncePerKind once_per; /* With ONCE_PER_MESSAGE, twins count as repeats. */
    bool dry_run;         /* Only count. */
    bool has_offsets;     /* Whether any candidate has such a value. */
    bool has_lanes;
    int64_t chunk_letters;
    bool is_ordered;
    Numbers skipping; /* The values of a candidate's `repair` with which it will not be sent. */
} PlanRules;

typedef struct {
    uint32_t target;
    int64_t cause;
    int repair;
    bool twin;       /* They look like the message of an older candidate. */
    bool repeat;     /* Left out: an older candidate or a precedent has their value. */
    bool past_limit; /* Left out. */
    uint64_t count;
    uint32_t redirect;
    ExactSum amount;
    uint64_t unsummed;
    uint64_t skipped; /* By their repair, or because they wait behind such a letter. */
} PlanGroup;

/* Puts the candidates in order, writes the job's chunks and says what became of them all, by
 * cause. `job_create` must follow in the same transaction. */
MUST_USE bool plan_freeze(Db *db, Id job, PlanRules rules, Arena *arena, PlanGroup **groups,
                          size_t *count, Error *err);
/* A planned job, from the record's id, targets and delay and from what describes its `job`.
 * `causes` are those of its letters. */
MUST_USE bool job_create(Db *db, const JobRecord *record, const Repair *repair, Numbers causes,
                         int64_t lifetime_us, Error *err);
