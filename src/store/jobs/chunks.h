/* store/jobs/chunks.h: a job's letters, claimed just before they are published and settled after.
 * Claiming and settling each commit, and are safe to repeat after any failure. */
#pragma once
#include "store/jobs/lease.h"

enum {
    JOB_CHUNK_LETTERS = 500
};

/* Up to `limit` of the first letters that are not held. None when there are no more. */
MUST_USE bool job_chunk_next(Db *db, Id job, size_t limit, Arena *arena, Chunk *out, Error *err);
/* Gives each item the redirect that the job's plan applied to it, if any. */
MUST_USE bool job_chunk_find_redirects(Db *db, const Job *job, Chunk *chunk, Error *err);
/* Holds the unsent items whose letters have not changed, and counts the others as done with.
 * `*claimed` is false, and nothing happened, if the job is not running any more. */
MUST_USE bool job_chunk_claim(Db *db, Lease lease, Chunk *chunk, bool *claimed, Error *err);
/* Records the results of the held items. Unsent ones get their states back, and are pending again.
 * `job` names the actor for their timelines. */
MUST_USE bool job_chunk_settle(Db *db, Lease lease, const Job *job, const Chunk *chunk, Error *err);
/* Settles what earlier workers left held: each letter becomes doubtful, and is sent once more. */
MUST_USE bool job_chunks_recover(Db *db, Lease lease, Error *err);
