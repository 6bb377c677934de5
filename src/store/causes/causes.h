/* store/causes/causes.h: causes, with their counts and what operators noted on them. */
#pragma once
#include "access/scope.h"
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
/* Sets ERROR_NOT_FOUND, and returns false. */
bool cause_refuse_unknown(int64_t id, Error *err);
/* The id of each one's newest letter, or none. */
MUST_USE bool causes_newest_letters(Db *db, Causes causes, Id *letters, Error *err);

/* The letters of a cause, or those of them that share a value. */
typedef struct {
    int64_t cause;
    enum {
        COUNT_OF_CAUSE,
        COUNT_OF_VALUE,
        COUNT_OF_MISSING,
        COUNT_OF_UNDECODED
    } kind;
    const char *value;
    uint64_t open;
    uint64_t total;
    /* When the first and the last of them failed. The counters leave both 0. */
    int64_t first_us;
    int64_t last_us;
} CauseCount;

typedef struct {
    CauseCount *items;
    size_t count;
} CauseCounts;

/* These two ask the counters. `*is_counted` is false when only the letters themselves can tell. */
MUST_USE bool causes_count_letters(Db *db, const Query *query, const Scope *scope, bool *is_counted,
                                   uint64_t *count, Error *err);
/* Up to `limit` causes with matching letters, in that order, all as of one moment. Sets
 * the summary's counts of all letters and causes. */
MUST_USE bool causes_rank(Db *db, const Query *query, const Scope *scope, CauseOrder order,
                          size_t limit, Arena *arena, bool *is_counted, CauseCounts *out,
                          CauseSummary *summary, Error *err);
/* How many letters the store holds of the months before that of this time. */
MUST_USE bool causes_count_past_letters(Db *db, int64_t now_us, uint64_t *count, Error *err);

/* Visits every cause that has open letters, once. It has only its id, open_count, origin, reason,
 * type, code, pattern and muted, and is gone after the visit. */
typedef void CauseVisit(const Cause *cause, void *context);
MUST_USE bool causes_visit_open(Db *db, CauseVisit *visit, void *context, Error *err);
/* Notes which causes have no open letter, for a chunk of them. */
MUST_USE bool causes_mark_idle(Db *db, bool *more, Error *err);

/* Commits the change with its audit entries. */
MUST_USE bool cause_update(Db *db, const UpdateCauseRequest *request, const char *actor,
                           Error *err);
