/* watch/alerts/events.c: alerts on things that happen once. An event makes its subject pending for
 * each alert of its kind; once the alert's wait is over, the subject is looked at as it is by then.
 */
#include "base/failpoint.h"
#include "store/causes/causes.h"
#include "store/jobs/jobs.h"
#include "store/watch/alerts.h"
#include "watch/alerts/match.h"
#include "watch/alerts/notice.h"
#include "watch/chore.h"

enum {
    EVENTS_AT_ONCE = 5000,
    /* For one alert in a minute. What comes beyond that goes into a digest. */
    SINGLE_NOTICES_MAX = 5,
};

/* One alert's due subjects, sorted by what becomes of them. */
typedef struct {
    Author author;
    Notice **notices;
    size_t notice_count;
    TextList told;
    TextList postponed;
} Telling;

static void tell(Telling *telling, const char *subject, Notice *notice)
{
    ARENA_APPEND(telling->author.arena, telling->notices, telling->notice_count, notice);
    ARENA_APPEND(telling->author.arena, telling->told.items, telling->told.count, subject);
}

static bool look_at_causes(Db *db, TextList subjects, Telling *telling, Error *err)
{
    Author author = telling->author;
    int64_t *ids = ARENA_NEW(author.arena, int64_t, subjects.count);
    for (size_t i = 0; i < subjects.count; i++)
        ids[i] = cause_id_of(subjects.items[i]);
    Causes causes;
    if (!causes_get(db, ids, subjects.count, author.arena, &causes, err))
        return false;
    bool is_new = author.alert->on == ALERT_NEW_CAUSE;
    for (size_t i = 0; i < causes.count; i++) {
        const Cause *cause = causes.items[i];
        if (!alert_covers_cause(author.alert, cause))
            continue;
        /* Reports moved its letters to better causes. It is news when one stays. */
        if (is_new && cause->total_count == 0)
            ARENA_APPEND(author.arena, telling->postponed.items, telling->postponed.count,
                         cause->id);
        else if (is_new || cause->open_count > 0)
            tell(telling, cause->id, notice_of_cause(author, cause));
    }
    return true;
}

static bool covers_job(const AlertConfig *alert, const Job *job)
{
    for (size_t i = 0; i < job->n_targets; i++)
        if (alert_covers_queue(alert, job->targets[i]->broker, job->targets[i]->queue))
            return true;
    return false;
}

static bool look_at_jobs(Db *db, TextList subjects, Telling *telling, Error *err)
{
    for (size_t i = 0; i < subjects.count; i++) {
        JobRecord record;
        if (!job_get(db, id_of(subjects.items[i]), telling->author.arena, &record, err)) {
            if (err->code != ERROR_NOT_FOUND)
                return false;
        } else if (record.job->state == JOB_STATE__JOB_STATE_PAUSED &&
                   covers_job(telling->author.alert, record.job)) {
            tell(telling, subjects.items[i], notice_of_job(telling->author, record.job));
        }
    }
    return true;
}

static bool look_at(Db *db, TextList subjects, Telling *telling, Error *err)
{
    switch (telling->author.alert->on) {
    case ALERT_JOB_PAUSED:
        return look_at_jobs(db, subjects, telling, err);
    case ALERT_ARCHIVE_FAILED:
        for (size_t i = 0; i < subjects.count; i++)
            tell(telling, subjects.items[i], notice_of_archive(telling->author, subjects.items[i]));
        return true;
    default:
        return look_at_causes(db, subjects, telling, err);
    }
}

static bool send_notices(Db *db, Telling *telling, size_t recent, Error *err)
{
    TextList notify = telling->author.alert->notify;
    if (telling->notice_count > 1 && recent + telling->notice_count > SINGLE_NOTICES_MAX)
        return outbox_add(db, notify,
                          notice_digest(telling->author, telling->notices, telling->notice_count),
                          err);
    for (size_t i = 0; i < telling->notice_count; i++)
        if (!outbox_add(db, notify, telling->notices[i], err))
            return false;
    return true;
}

static bool tell_what_is_due(Db *db, const AlertConfig *alert, const char *public_url, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Telling telling = {.author = {arena, alert, public_url}};
    TextList due;
    size_t recent = 0;
    if (!subjects_due(db, alert, SINGLE_NOTICES_MAX, arena, &due, &recent, err))
        return false;
    return due.count == 0 ||
           (look_at(db, due, &telling, err) && send_notices(db, &telling, recent, err) &&
            subjects_settle(db, alert, due, false, err) &&
            subjects_settle(db, alert, telling.told, true, err) &&
            subjects_add(db, alert, telling.postponed, err));
}

static TextList subjects_of(Arena *arena, const Event *events, size_t count, AlertKind kind)
{
    TextList subjects = {0};
    for (size_t i = 0; i < count; i++)
        if (g_str_equal(events[i].kind, alert_kind_name(kind)))
            ARENA_APPEND(arena, subjects.items, subjects.count, events[i].subject);
    return subjects;
}

bool tell_of_events(Shift *shift, Error *err)
{
    const AlertList *alerts = &shift->latest->alerts;
    if (alerts->count == 0)
        return true;
    g_autoptr(Db) db = NULL;
    bool is_ours = false;
    Event *events = NULL;
    size_t count = 0;
    if (!store_acquire(shift->store, &db, err) || !alerts_begin(db, ROUND_EVENTS, &is_ours, err))
        return false;
    if (!is_ours)
        return true;
    if (!events_take(db, EVENTS_AT_ONCE, shift->arena, &events, &count, err))
        return false;
    shift->more = count == EVENTS_AT_ONCE;
    for (size_t i = 0; i < alerts->count; i++) {
        const AlertConfig *alert = &alerts->items[i];
        if (alert_is_on_event(alert) &&
            (!subjects_add(db, alert, subjects_of(shift->arena, events, count, alert->on), err) ||
             !tell_what_is_due(db, alert, shift->latest->public_url, err)))
            return error_wrap(err, "alert %s", alert->name);
    }
    return WITH_FAILPOINTS("alert.commit", db_commit(db, err), err);
}
