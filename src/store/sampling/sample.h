/* store/sampling/sample.h: a query's letters in random order, for a bounded amount of work.
 * Wherever the caller stops, each letter had the same chance to be among those that it got. The
 * limits are not times, so the same store gives the same sample. */
#pragma once
#include "store/letters/search.h"

typedef struct {
    Origin **items;
    size_t count;
} Origins;

typedef struct {
    const Query *query;
    const Query *without;  /* Its letters are left out. May be NULL. */
    Origins origins;       /* When there are any, only their letters. */
    size_t limit;          /* The most letters to give. */
    Arena *arena;          /* For what lasts from step to step. */
    Visibility visibility; /* As in a Search. */

    bool finished;
    bool is_whole; /* Every letter was given. */
    size_t found_count;
    uint64_t unknown_count; /* Passed without knowing whether they match. */
    /* Too few of the letters that were opened matched, so whole blocks are read. */
    bool by_block;
    size_t block_count; /* Those in which letters were then found. */

    /* The store's own. */
    bool is_drawn;
    IdList drawn;
    double candidate_count;
    size_t next;
    size_t step_rows;
    size_t work_bytes;
    Id last_block;
} Sample;

/* Gives some more letters, perhaps none, which may lack their stack traces. */
MUST_USE bool sample_step(Db *db, Sample *sample, Arena *arena, Found *out, Error *err);
/* How many letters there are in all. It is an estimate unless the sample is whole. */
uint64_t sample_total(const Sample *sample);
