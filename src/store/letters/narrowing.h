/* store/letters/narrowing.h: the part of a query that indexes can answer. It never drops a letter
 * that the matcher would accept. Only for files in store/. */
#pragma once
#include "access/visibility.h"
#include "store/blocks/part.h"
#include "store/store.h"

/* The values that a column may have. */
typedef struct {
    bool narrows; /* False: any value. */
    int64_t *items;
    size_t count;
} Choices;

typedef struct {
    Id low;  /* Inclusive. */
    Id high; /* Exclusive. */
    Choices causes;
    Choices origins;       /* Of letters. */
    Choices cause_origins; /* Of causes, which tell whose a letter without an origin is. */
    /* The origins take only some queues of a group, so a cause's letters may differ on them. */
    bool divides_causes;
    bool is_scoped;
    Choices states;
    const Term *ids;
    const Term *jobs;
    const Term *lookup; /* plan:, or a term whose values are among the blocks' hashes... */
    Id lookup_since;    /* ...for the letters from this id on. */
    /* It is a key in bodies, so letters whose bodies were not read may match as well. Those that
     * await a schema are always looked at, and the others unless they are skipped. */
    bool looks_into_bodies;
    bool skips_undecoded;
} Narrowing;

MUST_USE bool narrowing_of(Db *db, const Query *query, const Scope *scope, Arena *arena,
                           Narrowing *out, Error *err);
/* Sets `skips_undecoded` where it would take long to go through those letters. */
MUST_USE bool narrowing_skip_undecoded(Db *db, Narrowing *narrowing, Error *err);
/* The range of ids alone. */
void narrowing_range(const Query *query, Id *low, Id *high);

/* Whether a letter's narrow row is enough to decide the term. */
bool term_is_narrow(const Term *term);
bool narrow_terms_match(const Query *query, const Letter *letter);
/* What the query's other terms read. */
Pieces query_pieces(const Query *query);
/* With what it takes to mask a letter, unless none is read. */
Pieces visibility_pieces(Visibility visibility, Pieces pieces);
