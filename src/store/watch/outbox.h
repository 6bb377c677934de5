/* store/watch/outbox.h: what waits to leave for a notifier: notices, and letters to compensate.
 * Taking one leases it, so that no other replica sends it meanwhile. */
#pragma once
#include "base/id.h"
#include "config/lists.h"
#include "dlo/v1/watch_service.pb-c.h"
#include "store/store.h"

typedef struct {
    int64_t id; /* 0 when none is due. */
    const char *notifier;
    unsigned attempt;
    Notice *notice;
} OutboxNotice;

MUST_USE bool outbox_add(Db *db, TextList notifiers, const Notice *notice, Error *err);
MUST_USE bool outbox_take(Db *db, TextList notifiers, int64_t lease_us, Arena *arena,
                          OutboxNotice *out, Error *err);
MUST_USE bool outbox_delay(Db *db, int64_t id, int64_t delay_us, Error *err);
MUST_USE bool outbox_remove(Db *db, int64_t id, Error *err);

typedef struct {
    Id letter; /* No id when none is due. */
    const char *rule;
    unsigned attempt;
    bool is_last_attempt;
} OutboxLetter;

MUST_USE bool compensations_add(Db *db, const char *rule, const Id *letters, size_t count,
                                Error *err);
MUST_USE bool compensation_take(Db *db, TextList rules, int64_t lease_us, Arena *arena,
                                OutboxLetter *out, Error *err);
MUST_USE bool compensation_delay(Db *db, Id letter, int64_t delay_us, Error *err);
MUST_USE bool compensation_end(Db *db, Id letter, Error *err);
