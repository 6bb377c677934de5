/* watch/alerts/conditions.c: alerts on things that last. Each tells when its condition begins,
 * again while it holds, and when it ends. */
#include "base/clock.h"
#include "store/causes/causes.h"
#include "store/intake/drains.h"
#include "store/watch/alerts.h"
#include "watch/alerts/match.h"
#include "watch/alerts/notice.h"
#include "watch/chore.h"

enum {
    /* A backlog is that of the causes with the most open letters. */
    OPEN_CAUSES_MAX = 10000
};

typedef struct {
    ChoreContext *context;
    Db *db;
    bool has_open_causes;
    Causes open_causes;
} ConditionCheck;

/* `notice` says how things stand now, and is sent if that is news. */
static bool follow(Db *db, const AlertConfig *alert, const Notice *notice, Error *err)
{
    Condition was;
    if (!condition_get(db, alert, notice->subject, &was, err))
        return false;
    bool holds = !notice->resolved;
    bool has_changed = holds != (was.told_at_us != 0);
    int64_t changed_at_us = was.changed_at_us != 0 ? was.changed_at_us : was.now_us;
    bool tells = has_changed ? was.now_us - changed_at_us >= alert->wait_us
                             : holds && was.now_us - was.told_at_us >= alert->repeat_us;
    Condition now = was;
    now.changed_at_us = has_changed && !tells ? changed_at_us : 0;
    if (tells)
        now.told_at_us = holds ? was.now_us : 0;
    else if (now.changed_at_us == was.changed_at_us)
        return true;
    return condition_set(db, alert, notice->subject, &now, err) &&
           (!tells || outbox_add(db, alert->notify, notice, err));
}

static bool read_open_causes(ConditionCheck *check, Error *err)
{
    ChoreContext *context = check->context;
    Query *open = NULL;
    if (check->has_open_causes)
        return true;
    check->has_open_causes = true;
    return query_parse(context->arena, "state:open", &context->config->keys, 0, &open, err) &&
           causes_list(check->db, open, 0, OPEN_CAUSES_MAX, context->arena, &check->open_causes,
                       err);
}

static bool follow_backlog(ConditionCheck *check, NoticeSource source, Error *err)
{
    if (!read_open_causes(check, err))
        return false;
    Causes covered = {0};
    uint64_t letters = 0;
    for (size_t i = 0; i < check->open_causes.count; i++) {
        Cause *cause = check->open_causes.items[i];
        if (alert_covers_cause(source.alert, cause)) {
            ARENA_APPEND(source.arena, covered.items, covered.count, cause);
            letters += cause->open_count;
        }
    }
    return follow(check->db, source.alert,
                  notice_of_count(source, letters, covered.items, covered.count), err);
}

static bool follow_rate(ConditionCheck *check, NoticeSource source, Error *err)
{
    int64_t ids[NOTICE_ITEMS_MAX];
    size_t count = G_N_ELEMENTS(ids);
    uint64_t letters = 0;
    Causes causes = {0};
    return rate_get(check->db, source.alert, &letters, ids, &count, err) &&
           (count == 0 || causes_get(check->db, ids, count, source.arena, &causes, err)) &&
           follow(check->db, source.alert,
                  notice_of_count(source, letters, causes.items, causes.count), err);
}

static bool follow_drains(ConditionCheck *check, NoticeSource source, Error *err)
{
    Drain **drains = NULL;
    size_t count = 0;
    if (!drains_list(check->db, check->context->config, source.arena, &drains, &count, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        const Drain *drain = drains[i];
        bool runs = drain->state == DRAIN_STATE__DRAIN_STATE_RUNNING;
        if (alert_covers_queue(source.alert, drain->broker, drain->queue) &&
            !follow(check->db, source.alert, notice_of_drain(source, drain, runs), err))
            return false;
    }
    return true;
}

bool alert_on_conditions(ChoreContext *context, Error *err)
{
    static bool (*const followers[])(ConditionCheck *, NoticeSource, Error *) = {
        [ALERT_BACKLOG] = follow_backlog,
        [ALERT_RATE] = follow_rate,
        [ALERT_DRAIN_DOWN] = follow_drains,
    };
    const AlertList *alerts = &context->latest->alerts;
    if (alerts->count == 0)
        return true;
    g_autoptr(Db) db = NULL;
    bool is_ours = false;
    if (!store_acquire(context->store, &db, err) ||
        !alerts_begin(db, ROUND_CONDITIONS, &is_ours, err))
        return false;
    if (!is_ours)
        return true;
    if (!rates_fold(db, err))
        return false;
    ConditionCheck check = {.context = context, .db = db};
    for (size_t i = 0; i < alerts->count; i++) {
        NoticeSource source = {context->arena, &alerts->items[i], context->latest->public_url};
        if (followers[source.alert->on] && !followers[source.alert->on](&check, source, err))
            return error_wrap(err, "alert %s", source.alert->name);
    }
    return db_commit(db, err);
}
