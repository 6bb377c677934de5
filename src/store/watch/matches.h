/* store/watch/matches.h: letters that rules and rate alerts matched, kept until they are due.
 *
 * A match names the revision that it is for, and holds only while the letter has it. A letter's
 * second part raises the revision and brings a match of its own, so a rule fires once. */
#pragma once
#include "config/config.h"
#include "store/store.h"

enum {
    REVISION_NEW = 1,
    /* It got its second part, and nothing else has happened to it. */
    REVISION_PAIRED = 2,
};
/* The name under which such letters wait to be matched as a whole, and others for a schema. */
#define RULE_UNDECIDED ""

typedef struct {
    Id letter;
    uint32_t revision;
} Match;

/* What one transaction matched. */
typedef struct Matches Matches;
Matches *matches_new(Arena *arena, const Config *config);

void matches_add(Matches *matches, const char *rule, int64_t delay_us, Match match);
/* For the first rule that matches, if any, after its delay but no sooner than `least_delay_us`.
 * A letter whose schema is awaited is tried again later. `cause` is as for query_first_match. */
void matches_try_rules(Matches *matches, Id id, const Letter *letter, const Cause *cause,
                       int64_t least_delay_us);
void matches_try_alerts(Matches *matches, int64_t cause, const Letter *letter);
/* For the letter `id`, which `part` has completed. */
void matches_add_paired(Matches *matches, Id id, const Letter *part);
/* One statement, and none when nothing matched. */
MUST_USE bool matches_write(Db *db, const Matches *matches, Error *err);

/* Removes about `limit` of those that are due, sorted by letter. Call it after rule_claim. */
MUST_USE bool matches_take(Db *db, const char *rule, size_t limit, Arena *arena, Match **out,
                           size_t *count, Error *err);
/* Locks their letters until the transaction ends. */
MUST_USE bool matches_lock(Db *db, const Match *matches, size_t count, Error *err);
