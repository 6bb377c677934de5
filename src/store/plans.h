/* store/plans.h: turning the letters that a plan found into a job. */
#pragma once
#include "store/jobs.h"

/* A letter that may be sent. Each digest is no id where it does not apply. */
typedef struct {
    Id letter;
    int64_t cause;
    uint32_t revision;
    uint32_t target; /* Both are the planner's own numbers, which come back in its groups. */
    int repair;
    bool in_lane; /* The letters of a lane are sent in the order of their offsets. */
    int64_t lane;
    int64_t lane_offset;
    Id same_offset;
    Id same_content;
    Id once_per;
} Candidate;

MUST_USE bool plan_add(Db *db, Id job, const Candidate *candidates, size_t count, Error *err);
/* Forgets the candidates. */
MUST_USE bool plan_clear(Db *db, Id job, Error *err);

typedef struct {
    uint64_t limit;        /* 0 is none. */
    bool once_per_message; /* Twins count as repeats. */
    bool dry_run;          /* Only count. */
} PlanRules;

typedef struct {
    uint32_t target;
    int64_t cause;
    int repair;
    bool twin;       /* They look like the message of an older candidate. */
    bool repeat;     /* Left out: an older candidate has their `once_per`. */
    bool past_limit; /* Left out. */
    uint64_t count;
} PlanGroup;

/* Puts the candidates in order, writes the job's chunks and says what became of them all, by
 * cause. `job_create` must follow in the same transaction. */
MUST_USE bool plan_freeze(Db *db, Id job, PlanRules rules, Arena *arena, PlanGroup **groups,
                          size_t *count, Error *err);
/* A planned job, from the record's id, targets and delay and from what describes its `job`. */
MUST_USE bool job_create(Db *db, const JobRecord *record, const Repair *repair, int64_t lifetime_us,
                         Error *err);
