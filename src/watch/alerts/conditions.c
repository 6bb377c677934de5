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
    Shift *shift;
    Db *db;
    bool has_open_causes;
    Causes open_causes;
} Round;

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

static bool read_open_causes(Round *round, Error *err)
{
    Shift *shift = round->shift;
    Query *open = NULL;
    if (round->has_open_causes)
        return true;
    round->has_open_causes = true;
    return query_parse(shift->arena, "state:open", &shift->config->keys, 0, &open, err) &&
           causes_list(round->db, open, 0, OPEN_CAUSES_MAX, shift->arena, &round->open_causes, err);
}

static bool follow_backlog(Round *round, Author author, Error *err)
{
    if (!read_open_causes(round, err))
        return false;
    Causes covered = {0};
    uint64_t letters = 0;
    for (size_t i = 0; i < round->open_causes.count; i++) {
        Cause *cause = round->open_causes.items[i];
        if (alert_covers_cause(author.alert, cause)) {
            ARENA_APPEND(author.arena, covered.items, covered.count, cause);
            letters += cause->open_count;
        }
    }
    return follow(round->db, author.alert,
                  notice_of_count(author, letters, covered.items, covered.count), err);
}

static bool follow_rate(Round *round, Author author, Error *err)
{
    int64_t ids[NOTICE_ITEMS_MAX];
    size_t count = G_N_ELEMENTS(ids);
    uint64_t letters = 0;
    Causes causes = {0};
    return rate_get(round->db, author.alert, &letters, ids, &count, err) &&
           (count == 0 || causes_get(round->db, ids, count, author.arena, &causes, err)) &&
           follow(round->db, author.alert,
                  notice_of_count(author, letters, causes.items, causes.count), err);
}

static bool follow_drains(Round *round, Author author, Error *err)
{
    Drain **drains = NULL;
    size_t count = 0;
    if (!drains_list(round->db, round->shift->config, author.arena, &drains, &count, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        const Drain *drain = drains[i];
        bool runs = drain->state == DRAIN_STATE__DRAIN_STATE_RUNNING;
        if (alert_covers_queue(author.alert, drain->broker, drain->queue) &&
            !follow(round->db, author.alert, notice_of_drain(author, drain, runs), err))
            return false;
    }
    return true;
}

bool tell_of_conditions(Shift *shift, Error *err)
{
    static bool (*const followers[])(Round *, Author, Error *) = {
        [ALERT_BACKLOG] = follow_backlog,
        [ALERT_RATE] = follow_rate,
        [ALERT_DRAIN_DOWN] = follow_drains,
    };
    const AlertList *alerts = &shift->latest->alerts;
    if (alerts->count == 0)
        return true;
    g_autoptr(Db) db = NULL;
    bool is_ours = false;
    if (!store_acquire(shift->store, &db, err) ||
        !alerts_begin(db, ROUND_CONDITIONS, &is_ours, err))
        return false;
    if (!is_ours)
        return true;
    if (!rates_fold(db, err))
        return false;
    Round round = {.shift = shift, .db = db};
    for (size_t i = 0; i < alerts->count; i++) {
        Author author = {shift->arena, &alerts->items[i], shift->latest->public_url};
        if (followers[author.alert->on] && !followers[author.alert->on](&round, author, err))
            return error_wrap(err, "alert %s", author.alert->name);
    }
    return db_commit(db, err);
}
