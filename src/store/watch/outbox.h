/* store/watch/outbox.h: notices that wait to leave for a notifier.
 * Taking one leases it, so that no other replica sends it meanwhile. */
#pragma once
#include "base/arena.h"
#include "base/lists.h"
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
