/* store/causes/regroup.h: moving stored letters to the causes that they would get today. */
#pragma once
#include "config/config.h"
#include "dlo/v1/dead_letter_service.pb-c.h"
#include "store/blocks/directory.h"
#include "store/store.h"

/* One call's part of a regroup. The caller sets all but the last three fields. */
typedef struct {
    const Config *config;
    bool dry_run;
    Id audit_id; /* The same for all calls of one regroup. Its time marks the causes that it made.
                  */
    AuditEntry audit;
    Arena *arena;                /* For `out`. */
    RegroupLettersResponse *out; /* Each chunk adds to its counts and moves. */

    /* From earlier chunks: the causes that letters left, and those that a dry run would have made.
     */
    Numbers sources;
    Numbers unmade_causes;
    Numbers unmade_origins;
} Regroup;

/* Moves those of the whole letters whose cause is not today's, with their counts and trends, and
 * commits that with the audit entry. It raises no event. It leaves each letter's revision alone, so
 * the plans, jobs and rules that have chosen a letter go on with it. */
MUST_USE bool regroup_letters(Db *db, Regroup *regroup, Letter *const *letters, size_t count,
                              Error *err);
