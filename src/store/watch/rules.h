/* store/watch/rules.h: whose turn it is to act for a rule, and what each rule has done. */
#pragma once
#include "base/id.h"
#include "base/lists.h"
#include "dlo/v1/watch_service.pb-c.h"
#include "store/store.h"

/* Sets `due[i]` for each rule that has matches that are due. */
MUST_USE bool rules_find_due(Db *db, TextList names, bool *due, Error *err);
/* Holds the rule until the transaction ends. It is not to be had while it rests, or while its
 * latest job runs or is paused. */
MUST_USE bool rule_claim(Db *db, const char *name, bool *claimed, Error *err);

/* What to add to a rule's record. The letters of `job` are counted as that job deals with them. */
typedef struct {
    uint64_t done;
    uint64_t too_old;
    uint64_t unsendable;
    int64_t *exhausted_causes; /* One for each exhausted letter. Alerts hear of them. */
    size_t exhausted;
    Id job;
    const char *error; /* Or NULL. */
    int64_t rest_us;
} RuleCounts;
MUST_USE bool rule_record(Db *db, const char *name, const RuleCounts *counts, Error *err);
/* Fills in the counts of rules that have their names. */
MUST_USE bool rules_read_progress(Db *db, Rule **rules, size_t count, Arena *arena, Error *err);
