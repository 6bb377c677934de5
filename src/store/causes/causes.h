/* store/causes/causes.h: causes, with their counts and what operators noted on them. */
#pragma once
#include "dlo/v1/dead_letter_service.pb-c.h"
#include "letter/query/query.h"
#include "store/letters/hashes.h"
#include "store/store.h"

typedef struct {
    Cause **items;
    size_t count;
} Causes;

/* Fails with ERROR_NOT_FOUND for an unknown id. */
MUST_USE bool cause_get(Db *db, int64_t id, Arena *arena, Cause **out, Error *err);
/* Those of `ids` that exist, with the counts of all their letters; most open letters first. */
MUST_USE bool causes_get(Db *db, const int64_t *ids, size_t count, Arena *arena, Causes *out,
                         Error *err);

/* Whether the counters can answer for this query, with no look at any letter. */
bool causes_can_count(const Query *query);
/* For such a query: a page of the causes with matching letters, most open letters first. */
MUST_USE bool causes_list(Db *db, const Query *query, size_t offset, size_t limit, Arena *arena,
                          Causes *out, Error *err);
/* For such a query: how many letters match. */
MUST_USE bool causes_count_letters(Db *db, const Query *query, uint64_t *count, Error *err);

/* Commits the change with its audit entries. */
MUST_USE bool cause_update(Db *db, const UpdateCauseRequest *request, const char *actor,
                           Error *err);
