/* store/archive/erasure_lists.h: under `approval`, an erasure lists all its letters first. The list
 * is then closed and weighed, and only what is on it is erased: at once, or by an approved job. */
#pragma once
#include "letter/letter.h"
#include "store/archive/runs.h"
#include "store/jobs/jobs.h"

typedef struct {
    Id id;
    /* With either, it is closed. */
    bool is_allowed; /* Without approval. */
    Id job;
    bool has_left_some; /* The search could not look everywhere. */
} ErasureList;

/* Fails with ERROR_CONFLICT when there is none, unless it is `is_new`. */
MUST_USE bool erasure_list_open(Db *db, Id id, bool is_new, ErasureList *out, Error *err);
/* Adds nothing once it is closed. A letter is listed once, however often it is added. */
MUST_USE bool erasure_list_add(Db *db, ErasureList *list, Letter *const *letters, size_t count,
                               bool has_left_some, Error *err);

typedef struct {
    JobOrder start; /* Who asks, with their note, and the policy. */
    const char *query;
    bool may_wait;
} ErasureRequest;
/* Allows it or gives it a job, unless it is closed already. One that needs approval and may not
 * wait is deleted, with ERROR_CONFLICT. */
MUST_USE bool erasure_list_close(Db *db, ErasureList *list, const ErasureRequest *request,
                                 Error *err);
/* Its first letters, in order, and as many as fit into memory. None when it is empty. */
MUST_USE bool erasure_list_next(Db *db, Id list, Arena *arena, IdList *out, Error *err);
MUST_USE bool erasure_list_strike(Db *db, Id list, IdList letters, Error *err);
MUST_USE bool erasure_list_delete(Db *db, Id list, Error *err);
/* Deletes those that were abandoned. */
MUST_USE bool erasure_lists_sweep(Db *db, Error *err);

/* Leases an approved erasure for one turn. `out->job` is no id when none is due. Two replicas that
 * take the same step only waste time. */
MUST_USE bool erasure_job_take(Db *db, ErasureList *out, Error *err);
/* Strikes the letters off and counts them. One that is not erased has failed if `problems` has a
 * text for it, and is otherwise skipped. After the last, it ends the job and queues its run. */
MUST_USE bool erasure_job_advance(Db *db, const ErasureList *list, IdList letters,
                                  const char *const *problems, Error *err);
/* With a `problem`, the job says so and is tried again a little later. */
MUST_USE bool erasure_job_release(Db *db, Id job, const char *problem, Error *err);
