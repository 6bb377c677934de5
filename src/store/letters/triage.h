/* store/letters/triage.h: discarding and confirming letters, and undoing either. */
#pragma once
#include "base/id.h"
#include "dlo/v1/dead_letter_service.pb-c.h"
#include "letter/state.h"
#include "store/store.h"

typedef struct {
    const char *action;
    State from; /* Where to look for letters that allow the event; or unspecified. */
    LetterEvent event;
    Step step;
} TriageKind;

extern const TriageKind triage_discard;
extern const TriageKind triage_reopen;
extern const TriageKind triage_confirm;
extern const TriageKind triage_withdraw; /* A confirmation. */

typedef struct {
    const TriageKind *kind;
    Id audit_id; /* The same for every chunk of one request. */
    const char *actor;
    const char *query;
    const char *note;
    const char *detail; /* May be NULL. */
} Triage;

/* Changes those of the letters that allow the event, and commits that with its audit entry.
 * Joins the caller's transaction when one is open. */
MUST_USE bool triage_apply(Db *db, const Triage *triage, const Id *ids, size_t count,
                           size_t *changed, Error *err);
/* The same, in a transaction of its own, for those that have not changed since they were loaded. */
MUST_USE bool triage_apply_unchanged(Db *db, const Triage *triage, Letter *const *letters,
                                     size_t count, size_t *changed, Error *err);

/* The letters that one transaction of a discard set aside. */
typedef struct {
    Id id; /* Its time is that of the step in their timelines. */
    IdList letters;
} DiscardChunk;
/* `discard` is the id of its audit entry. After the last chunk, `*out` has no letters. */
MUST_USE bool discard_next_chunk(Db *db, Id discard, Id after, Arena *arena, DiscardChunk *out,
                                 Error *err);
