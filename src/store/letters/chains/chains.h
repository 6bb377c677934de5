/* store/letters/chains/chains.h: following the letters of a job's plan through their later deaths,
 * to the letters that have their messages now. */
#pragma once
#include "base/id.h"
#include "job/balance.h"
#include "store/store.h"

typedef struct {
    ChainEnd *items;
    size_t count;
} ChainEnds;

/* One end for each of the plan's next letters, a thousand at most; none when it has no more.
 * `*cursor` begins unset. */
MUST_USE bool chains_follow_plan(Db *db, Id job, Id *cursor, Arena *arena, ChainEnds *out,
                                 Error *err);
