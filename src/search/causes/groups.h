/* search/causes/groups.h: letters counted by cause and by value, in bounded memory. */
#pragma once
#include "letter/field.h"
#include "store/causes/causes.h"

enum {
    LISTED_CAUSES_MAX = 100000,
    LISTED_SPLITS_MAX = 200000
};

/* What a cause's letters are told apart by. */
typedef struct {
    enum {
        SPLIT_NONE,
        SPLIT_BY_HOUR,
        SPLIT_BY_CONSUMER,
        SPLIT_BY_FIELD
    } kind;
    Field field;
} Split;

MUST_USE bool split_parse(Arena *arena, const char *by, const BusinessKeys *keys, Split *out,
                          Error *err);

/* A value that cannot be shown as it is gets a hash, or it would be counted with others. */
const char *split_value_text(Arena *arena, Bytes value);
bool split_value_is_hashed(const char *text);

/* A cause or a value that is met past its limit is never taken in, so every count is whole. */
typedef struct CauseGroups CauseGroups;

/* Goes on from earlier counts, which it borrows, and keeps the summary's counts of all letters and
 * causes up to date. */
CauseGroups *cause_groups_new(Arena *arena, const Split *split, CauseCounts earlier,
                              CauseSummary *summary);
void cause_groups_free(CauseGroups *groups);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CauseGroups, cause_groups_free)

void cause_groups_add(CauseGroups *groups, Arena *scratch, int64_t cause, const Letter *letter);
/* Up to `limit` causes, in that order, each followed by its values: hours in their order, and
 * others by their open letters. */
CauseCounts cause_groups_sorted(const CauseGroups *groups, CauseOrder order, size_t limit);
