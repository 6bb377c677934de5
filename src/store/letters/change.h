/* store/letters/change.h: the one way that a stored letter changes state. Only for files in store/.
 * In one transaction: change_lock, change_apply as often as needed, whatever locks jobs, then
 * tally_flush, then the commit. */
#pragma once
#include "letter/identity/identity.h"
#include "letter/state.h"
#include "store/causes/tally.h"
#include "store/store.h"

/* Takes the months' fences, then locks the letters. `*out` is sorted by id, and
 * leaves out letters that are not in the store. */
MUST_USE bool change_lock(Db *db, const Id *ids, size_t count, Arena *arena, LetterStatus **out,
                          size_t *out_count, Error *err);
/* Among what change_lock gave. NULL when the letter is not in the store. */
LetterStatus *change_find(LetterStatus *locked, size_t count, Id id);

typedef struct {
    LetterStatus *status;       /* From change_lock; change_apply brings it up to date. */
    LetterEvent event;          /* The letter must allow it. */
    Id job;                     /* When a job claims it. */
    const Origin *target;       /* With `job`: where it goes, to know its second death by. */
    SentDigest digest;          /* With `job`: of what it sends, for the same reason. */
    Bytes message_id;           /* Likewise. May be empty. */
    const TimelineEntry *entry; /* Or NULL. Changes may share one. */
} Change;

typedef enum {
    DELETED_TO_ARCHIVE, /* The trends go on counting it. */
    DELETED_FOR_GOOD
} Deletion;

/* Takes locked letters that nobody holds out of the store, and out of the counts in `tally`. None
 * of their bytes stays in a block. */
MUST_USE bool change_delete(Db *db, const Id *ids, size_t count, Deletion deletion, Tally *tally,
                            uint64_t *deleted, Error *err);

/* Raises each letter's revision, adds its timeline entry, and counts the move in `tally`. */
MUST_USE bool change_apply(Db *db, const Change *changes, size_t count, Tally *tally, Error *err);
