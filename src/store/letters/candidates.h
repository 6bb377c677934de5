/* store/letters/candidates.h: the next rows that a search must look at. Only for store/. */
#pragma once
#include "store/blocks/lookups.h"
#include "store/letters/narrowing.h"
#include "store/letters/row.h"

typedef struct {
    LetterRow *rows;
    size_t count;
    Id last; /* The range has been looked at up to this id. No id means all of it. */
} Candidates;

/* Up to the range's limit. With `by_lookup`, the narrowing's look-up holds for all of the range. */
MUST_USE bool candidates_fetch(Db *db, const Narrowing *narrowing, const IdRange *range,
                               bool by_lookup, Arena *arena, Candidates *out, Error *err);

/* The same without a look-up, in two halves, between which PostgreSQL works on its own. `*sql` is
 * what the second half needs. */
MUST_USE bool candidates_ask(Db *db, const Narrowing *narrowing, const IdRange *range, Arena *arena,
                             const char **sql, Error *err);
MUST_USE bool candidates_take(Db *db, const char *sql, const IdRange *range, Arena *arena,
                              Candidates *out, Error *err);

/* Rows to draw at random. The order is by a hash, so the same rows always come in the same one. */
typedef struct {
    const Query *query;
    Narrowing narrowing;
    /* A query whose letters are not wanted, or NULL. They are left out if rows can tell them. */
    const Query *without;
    Narrowing without_narrowing;
    bool by_block; /* The letters of a block stay together. */
    size_t limit;
} Draw;

/* `*total` estimates how many rows there were to draw from. It is exact below the limit. */
MUST_USE bool candidates_draw(Db *db, const Draw *draw, Arena *arena, IdList *out, double *total,
                              Error *err);
