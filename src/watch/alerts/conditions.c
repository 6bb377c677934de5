/* watch/alerts/conditions.c: alerts on things that last. Each tells when its condition begins,
 * again while it holds, and when it ends. */
#include "base/clock.h"
#include "store/causes/causes.h"
#include "store/intake/drains.h"
#include "store/watch/alerts.h"
#include "watch/alerts/match.h"
#include "watch/alerts/notice.h"
#include "watch/chore.h"

/* What one backlog alert covers. */
typedef struct {
    uint64_t letters;
    size_t cause_count;
    /* The largest causes, in order. The place after them is for one that drops out. */
    CauseCount largest[NOTICE_ITEMS_MAX + 1];
} Backlog;

typedef struct {
    ChoreContext *context;
    Db *db;
    Backlog *backlogs; /* One for each alert; NULL until they are counted. */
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

static void add_to_backlog(Backlog *backlog, const Cause *cause)
{
    size_t place = MIN(backlog->cause_count, NOTICE_ITEMS_MAX);
    for (; place > 0 && backlog->largest[place - 1].open < cause->open_count; place--)
        backlog->largest[place] = backlog->largest[place - 1];
    backlog->largest[place] =
        (CauseCount){.cause = cause_id_of(cause->id), .open = cause->open_count};
    backlog->letters += cause->open_count;
    backlog->cause_count++;
}

static void add_to_backlogs(const Cause *cause, void *context)
{
    ConditionCheck *check = context;
    const AlertList *alerts = &check->context->config->alerts;
    for (size_t i = 0; i < alerts->count; i++)
        if (alerts->items[i].on == ALERT_BACKLOG && alert_covers_cause(&alerts->items[i], cause))
            add_to_backlog(&check->backlogs[i], cause);
}

/* `largest` has the first NOTICE_ITEMS_MAX of `cause_count` causes. */
static bool follow_count(Db *db, NoticeSource source, uint64_t letters, const int64_t *largest,
                         size_t cause_count, Error *err)
{
    Causes causes = {0};
    return (cause_count == 0 || causes_get(db, largest, MIN(cause_count, NOTICE_ITEMS_MAX),
                                           source.arena, &causes, err)) &&
           follow(db, source.alert,
                  notice_of_count(source, letters, causes.items, causes.count, cause_count), err);
}

static bool follow_backlog(ConditionCheck *check, NoticeSource source, Error *err)
{
    const AlertList *alerts = &check->context->config->alerts;
    if (!check->backlogs) {
        check->backlogs = ARENA_NEW(source.arena, Backlog, alerts->count);
        if (!causes_visit_open(check->db, add_to_backlogs, check, err))
            return false;
    }
    const Backlog *backlog = &check->backlogs[source.alert - alerts->items];
    int64_t ids[NOTICE_ITEMS_MAX];
    for (size_t i = 0; i < G_N_ELEMENTS(ids); i++)
        ids[i] = backlog->largest[i].cause;
    return follow_count(check->db, source, backlog->letters, ids, backlog->cause_count, err);
}

static bool follow_rate(ConditionCheck *check, NoticeSource source, Error *err)
{
    int64_t ids[NOTICE_ITEMS_MAX];
    size_t cause_count = 0;
    uint64_t letters = 0;
    return rate_get(check->db, source.alert, G_N_ELEMENTS(ids), &letters, ids, &cause_count, err) &&
           follow_count(check->db, source, letters, ids, cause_count, err);
}

static bool is_listed(Drain *const *drains, size_t count, const Drain *drain)
{
    for (size_t i = 0; i < count; i++)
        if (g_str_equal(drains[i]->queue, drain->queue) &&
            g_str_equal(drains[i]->broker, drain->broker))
            return true;
    return false;
}

/* A pattern's drains come and go. One that is let go will never run again, so its alert ends. */
static bool follow_let_go(Db *db, NoticeSource source, const BrokerConfig *broker,
                          Drain *const *drains, size_t count, Error *err)
{
    TextList queues;
    if (!conditions_unsettled(db, source.alert, arena_printf(source.arena, "%s/", broker->name),
                              source.arena, &queues, err))
        return false;
    for (size_t i = 0; i < queues.count; i++) {
        const DrainConfig *config = config_drain(source.arena, broker, queues.items[i]);
        Drain drain = DRAIN__INIT;
        drain.broker = broker->name;
        drain.queue = queues.items[i];
        if (config && !is_listed(drains, count, &drain) &&
            !follow(db, source.alert, notice_of_drain(source, &drain, true), err))
            return false;
    }
    return true;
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
    const Config *config = check->context->config;
    for (size_t i = 0; i < config->brokers.count; i++)
        if (config->brokers.items[i].management &&
            !follow_let_go(check->db, source, &config->brokers.items[i], drains, count, err))
            return false;
    return true;
}

bool alert_on_conditions(ChoreContext *context, Error *err)
{
    static bool (*const followers[])(ConditionCheck *, NoticeSource, Error *) = {
        [ALERT_BACKLOG] = follow_backlog,
        [ALERT_RATE] = follow_rate,
        [ALERT_DRAIN_DOWN] = follow_drains,
    };
    const AlertList *alerts = &context->config->alerts;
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
        NoticeSource source = {context->arena, &alerts->items[i], context->config->public_url};
        if (followers[source.alert->on] && !followers[source.alert->on](&check, source, err))
            return error_wrap(err, "alert %s", source.alert->name);
    }
    return db_commit(db, err);
}
