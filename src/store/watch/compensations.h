/* store/watch/compensations.h: letters on their way to a rule's webhook.
 * Locks: the rule's row, then the compensation's, then those of store/store.h. */
#pragma once
#include "letter/compensation.h"
#include "store/watch/matches.h"

typedef struct {
    Id letter; /* No id when there is none. */
    const char *rule;
    bool is_overdue; /* It was queued more than a day ago. */
    CompensationStatus status;
} QueuedCompensation;

MUST_USE bool compensations_add(Db *db, const char *rule, const Match *letters, size_t count,
                                Error *err);

/* Locks one that is due, and its letter, until the transaction ends. `*letter` is NULL when that
 * has left the store. Follow it with compensation_claim or compensation_end. */
MUST_USE bool compensation_take(Db *db, TextList rules, Arena *arena, QueuedCompensation *out,
                                LetterStatus **letter, Error *err);
/* Holds the letter for one more attempt. Post it only once this has committed. */
MUST_USE bool compensation_claim(Db *db, QueuedCompensation *taken, LetterStatus *letter,
                                 int64_t lease_us, Error *err);
MUST_USE bool compensation_end(Db *db, Id letter, Error *err);

/* One that holds its letter, and whose lease has ended. It takes no lock. */
MUST_USE bool compensation_find_abandoned(Db *db, Arena *arena, QueuedCompensation *out,
                                          Error *err);

typedef struct {
    PostOutcome outcome;
    const char *query; /* For the audit log. */
    const char *note;
    const char *trouble; /* NULL when it was accepted. */
    int64_t retry_us;
} PostResult;

/* Records how the attempt that `claimed` stands for has ended, in a transaction that the caller
 * commits. Safe to repeat. */
MUST_USE bool compensation_settle(Db *db, const QueuedCompensation *claimed,
                                  const PostResult *result, Error *err);
