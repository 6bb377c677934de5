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
    NoticeSource source;
    Notice **notices;
    size_t notice_count;
    TextList told;
    TextList postponed;
} DueNotices;

static void tell(DueNotices *due, const char *subject, Notice *notice)
{
    ARENA_APPEND(due->source.arena, due->notices, due->notice_count, notice);
    ARENA_APPEND(due->source.arena, due->told.items, due->told.count, subject);
}

static bool look_at_causes(Db *db, TextList subjects, DueNotices *due, Error *err)
{
    NoticeSource source = due->source;
    int64_t *ids = ARENA_NEW(source.arena, int64_t, subjects.count);
    for (size_t i = 0; i < subjects.count; i++)
        ids[i] = cause_id_of(subjects.items[i]);
    Causes causes;
    if (!causes_get(db, ids, subjects.count, source.arena, &causes, err))
        return false;
    bool is_new = source.alert->on == ALERT_NEW_CAUSE;
    for (size_t i = 0; i < causes.count; i++) {
        const Cause *cause = causes.items[i];
        if (!alert_covers_cause(source.alert, cause))
            continue;
        /* Their reports have moved its letters to other causes. Alert only once a letter stays in
         * it. */
        if (is_new && cause->total_count == 0)
            ARENA_APPEND(source.arena, due->postponed.items, due->postponed.count, cause->id);
        else if (is_new || cause->open_count > 0)
            tell(due, cause->id, notice_of_cause(source, cause));
    }
    return true;
}

static bool covers_job(const AlertConfig *alert, const Job *job)
{
    if (job->erasure)
        return alert->query->term_count == 0;
    for (size_t i = 0; i < job->n_targets; i++)
        if (alert_covers_queue(alert, job->targets[i]->broker, job->targets[i]->queue))
            return true;
    return false;
}

static bool look_at_jobs(Db *db, TextList subjects, DueNotices *due, Error *err)
{
    JobState told = due->source.alert->on == ALERT_JOB_PAUSED
                        ? JOB_STATE__JOB_STATE_PAUSED
                        : JOB_STATE__JOB_STATE_AWAITING_APPROVAL;
    for (size_t i = 0; i < subjects.count; i++) {
        JobRecord record;
        if (!job_get(db, id_of(subjects.items[i]), due->source.arena, &record, err)) {
            if (err->code != ERROR_NOT_FOUND)
                return false;
        } else if (record.job->state == told && covers_job(due->source.alert, record.job)) {
            tell(due, subjects.items[i], notice_of_job(due->source, record.job));
        }
    }
    return true;
}

static bool look_at(Db *db, TextList subjects, DueNotices *due, Error *err)
{
    switch (due->source.alert->on) {
    case ALERT_JOB_PAUSED:
    case ALERT_APPROVAL_NEEDED:
        return look_at_jobs(db, subjects, due, err);
    case ALERT_ARCHIVE_FAILED:
        for (size_t i = 0; i < subjects.count; i++)
            tell(due, subjects.items[i], notice_of_archive(due->source, subjects.items[i]));
        return true;
    default:
        return look_at_causes(db, subjects, due, err);
    }
}

static bool send_notices(Db *db, DueNotices *due, size_t recent, size_t waiting, Error *err)
{
    TextList notify = due->source.alert->notify;
    if (due->notice_count > 1 && recent + due->notice_count > SINGLE_NOTICES_MAX)
        return outbox_add(
            db, notify, notice_digest(due->source, due->notices, due->notice_count, waiting), err);
    for (size_t i = 0; i < due->notice_count; i++)
        if (!outbox_add(db, notify, due->notices[i], err))
            return false;
    return true;
}

static bool queue_due_notices(Db *db, const AlertConfig *alert, const char *public_url, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    DueNotices due = {.source = {arena, alert, public_url}};
    TextList subjects;
    size_t recent = 0;
    size_t waiting = 0;
    if (!subjects_due(db, alert, SINGLE_NOTICES_MAX, arena, &subjects, &recent, &waiting, err))
        return false;
    return subjects.count == 0 ||
           (look_at(db, subjects, &due, err) && send_notices(db, &due, recent, waiting, err) &&
            subjects_settle(db, alert, subjects, false, err) &&
            subjects_settle(db, alert, due.told, true, err) &&
            subjects_add(db, alert, due.postponed, err));
}

static TextList subjects_of(Arena *arena, const Event *events, size_t count, AlertKind kind)
{
    TextList subjects = {0};
    for (size_t i = 0; i < count; i++)
        if (g_str_equal(events[i].kind, alert_kind_name(kind)))
            ARENA_APPEND(arena, subjects.items, subjects.count, events[i].subject);
    return subjects;
}

bool alert_on_events(ChoreContext *context, Error *err)
{
    const AlertList *alerts = &context->config->alerts;
    if (alerts->count == 0)
        return true;
    g_autoptr(Db) db = NULL;
    bool is_ours = false;
    Event *events = NULL;
    size_t count = 0;
    if (!store_acquire(context->store, &db, err) || !alerts_begin(db, ROUND_EVENTS, &is_ours, err))
        return false;
    if (!is_ours)
        return true;
    if (!events_take(db, EVENTS_AT_ONCE, context->arena, &events, &count, err))
        return false;
    context->more = count == EVENTS_AT_ONCE;
    for (size_t i = 0; i < alerts->count; i++) {
        const AlertConfig *alert = &alerts->items[i];
        if (alert_is_on_event(alert) &&
            (!subjects_add(db, alert, subjects_of(context->arena, events, count, alert->on), err) ||
             !queue_due_notices(db, alert, context->config->public_url, err)))
            return error_wrap(err, "alert %s", alert->name);
    }
    return WITH_FAILPOINTS("alert.commit", db_commit(db, err), err);
}
