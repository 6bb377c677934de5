/* store/watch/alerts.h: what alerts have heard, and what they have told. A round of alerts is one
 * transaction, which also writes its notices, so none is lost or made twice. */
#pragma once
#include "config/watch.h"
#include "dlo/v1/watch_service.pb-c.h"
#include "store/store.h"

typedef enum {
    ROUND_EVENTS,
    ROUND_CONDITIONS,
} AlertRound;

/* Begins the round's transaction. `*is_ours` is false while another replica is in that round. */
MUST_USE bool alerts_begin(Db *db, AlertRound round, bool *is_ours, Error *err);

typedef struct {
    const char *kind;
    const char *subject;
} Event;
/* Removes them. */
MUST_USE bool events_take(Db *db, size_t limit, Arena *arena, Event **out, size_t *count,
                          Error *err);

/* The subjects of events are pending until they are settled. */
MUST_USE bool subjects_add(Db *db, const AlertConfig *alert, TextList subjects, Error *err);
/* None while the alert has told of more than `recent_max` in the last minute; else `*recent` says
 * of how many. `*waiting` more are due than one round takes. */
MUST_USE bool subjects_due(Db *db, const AlertConfig *alert, size_t recent_max, Arena *arena,
                           TextList *subjects, size_t *recent, size_t *waiting, Error *err);
MUST_USE bool subjects_settle(Db *db, const AlertConfig *alert, TextList subjects, bool told,
                              Error *err);

/* Something that lasts, such as a backlog. The times are the store's, and 0 when not set. */
typedef struct {
    int64_t now_us;
    int64_t changed_at_us; /* Since when it has differed from what was last told. */
    int64_t told_at_us;    /* Set while the last notice said that it holds. */
} Condition;
MUST_USE bool condition_get(Db *db, const AlertConfig *alert, const char *subject, Condition *out,
                            Error *err);
MUST_USE bool condition_set(Db *db, const AlertConfig *alert, const char *subject,
                            const Condition *condition, Error *err);
/* The subjects that begin with `prefix`, without it, whose condition holds or was last said to. */
MUST_USE bool conditions_unsettled(Db *db, const AlertConfig *alert, const char *prefix,
                                   Arena *arena, TextList *out, Error *err);

/* Call it once in each round, before rate_get. */
MUST_USE bool rates_fold(Db *db, Error *err);
/* The last minute's letters, less those of muted causes. `causes` gets the ids of up to `limit` of
 * their
 * `*count` causes, the largest first. */
MUST_USE bool rate_get(Db *db, const AlertConfig *alert, size_t limit, uint64_t *letters,
                       int64_t *causes, size_t *count, Error *err);

/* A notice waits in the outbox until it has left for its notifier. */
typedef struct {
    int64_t id; /* 0 when none is due. */
    const char *notifier;
    unsigned attempt;
    Notice *notice;
    const char *recipient; /* The only one that it is still for, or "" for all. */
    TextList behind;       /* With all: those who still wait for an earlier notice of its alert. */
} OutboxNotice;

MUST_USE bool outbox_add(Db *db, TextList notifiers, const Notice *notice, Error *err);
/* Leases the notice, so that no other replica sends it meanwhile. */
MUST_USE bool outbox_take(Db *db, TextList notifiers, int64_t lease_us, Arena *arena,
                          OutboxNotice *out, Error *err);
MUST_USE bool outbox_delay(Db *db, int64_t id, int64_t delay_us, Error *err);
/* Replaces a notice with one for each of `recipients`, so that they hold nobody else up. */
MUST_USE bool outbox_split(Db *db, int64_t id, TextList recipients, int64_t delay_us, Error *err);
MUST_USE bool outbox_remove(Db *db, int64_t id, Error *err);

/* Deletes a chunk of what rules and alerts need no more. */
MUST_USE bool watch_sweep(Db *db, TextList rules, TextList alerts, int64_t *notices_given_up,
                          bool *more, Error *err);
