/* store/letters/candidates.h: the next rows that a search must look at. Only for store/. */
#pragma once
#include "store/letters/narrowing.h"
#include "store/letters/row.h"

typedef struct {
    Id after; /* Both ends are exclusive. */
    Id before;
    bool oldest_first;
    bool by_lookup;
    size_t limit;
} IdRange;

/* Fewer than `limit` rows means that the range has no more. */
MUST_USE bool candidates_fetch(Db *db, const Narrowing *narrowing, const IdRange *range,
                               Arena *arena, LetterRow **rows, size_t *count, Error *err);
