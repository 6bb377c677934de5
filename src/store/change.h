/* store/change.h: the one way that a stored letter changes state. Only for files in store/.
 * In one transaction: change_lock, change_apply as often as needed, whatever locks jobs, then
 * tally_flush, then the commit. */
#pragma once
#include "letter/letter.h"
#include "store/store.h"
#include "store/tally.h"

/* What can change in a letter. */
typedef struct {
    Id id;
    int64_t cause;
    State state;
    Doubt doubt;
    uint32_t revision;
    Id job;
    State prior_state; /* What it was before `job` claimed it. */
} LetterStatus;

/* Takes the months' fences, then locks the letters. `*out` is sorted by id, for bsearch with
 * id_order, and leaves out letters that are not in the store. */
MUST_USE bool change_lock(Db *db, const Id *ids, size_t count, Arena *arena, LetterStatus **out,
                          size_t *out_count, Error *err);

typedef struct {
    LetterStatus *status; /* From change_lock; change_apply brings it up to date. */
    State state;
    Doubt doubt;
    Id job;                     /* Set to claim the letter, which records `prior_state`. */
    const Origin *target;       /* With `job`: where it goes, to know its second death by. */
    const TimelineEntry *entry; /* Or NULL. Changes may share one. */
} Change;

/* Raises each letter's revision, adds its timeline entry, and counts the move in `tally`. */
MUST_USE bool change_apply(Db *db, const Change *changes, size_t count, Tally *tally, Error *err);
