/* config/sections/alerts.c: alerts, each something to watch for and whom to tell. */
#include "base/clock.h"
#include "config/sections.h"

/* In the order of AlertKind. */
static const char *const kind_names[] = {
    "new_cause",      "regression", "rule_exhausted", "job_paused", "approval_needed",
    "archive_failed", "backlog",    "rate",           "drain_down", NULL};

#define TERMS_OF_ORIGIN (1U << TERM_BROKER | 1U << TERM_QUEUE)
#define TERMS_OF_CAUSE                                                                             \
    (TERMS_OF_ORIGIN | 1U << TERM_CAUSE | 1U << TERM_REASON | 1U << TERM_TYPE | 1U << TERM_CODE |  \
     1U << TERM_TEXT)

static const struct {
    unsigned terms; /* A bit for each TermKind that `match` may have. */
    int64_t wait_us;
    int64_t repeat_us;
} kinds[] = {
    [ALERT_NEW_CAUSE] = {TERMS_OF_CAUSE, 3 * SECOND_US, 0},
    [ALERT_REGRESSION] = {TERMS_OF_CAUSE, 3 * SECOND_US, 10 * MINUTE_US},
    [ALERT_RULE_EXHAUSTED] = {TERMS_OF_CAUSE, 3 * SECOND_US, 10 * MINUTE_US},
    [ALERT_JOB_PAUSED] = {TERMS_OF_ORIGIN, 0, 0},
    [ALERT_APPROVAL_NEEDED] = {TERMS_OF_ORIGIN, 0, 0},
    [ALERT_ARCHIVE_FAILED] = {0, 0, 4 * HOUR_US},
    [ALERT_BACKLOG] = {TERMS_OF_CAUSE, 5 * SECOND_US, 4 * HOUR_US},
    [ALERT_RATE] = {~0U, 5 * SECOND_US, 4 * HOUR_US},
    [ALERT_DRAIN_DOWN] = {TERMS_OF_ORIGIN, 30 * SECOND_US, 4 * HOUR_US},
};

static const Setting settings[] = {
    {SETTING("name", SETTING_TEXT, AlertConfig, name), .required = true, .unique = true,
     .help = "what its notices call it"},
    {SETTING("on", SETTING_CHOICE, AlertConfig, on), .required = true, .choices = kind_names,
     .help = "what it watches for"},
    {SETTING("match", SETTING_TEXT, AlertConfig, match), .help = "a query that narrows it"},
    {SETTING("above", SETTING_COUNT, AlertConfig, above),
     .help = "open letters for `backlog`, and letters in a minute for `rate`"},
    {SETTING("wait", SETTING_DURATION, AlertConfig, wait_us), .most = "7d",
     .help = "how long it gathers events, or a change must last, before it tells"},
    {SETTING("repeat", SETTING_DURATION, AlertConfig, repeat_us), .least = "1s", .most = "7d",
     .help = "how long before it tells of the same thing again"},
    {SETTING("notify", SETTING_TEXTS, AlertConfig, notify), .required = true,
     .help = "the names of the notifiers to tell"},
    {0},
};

const char *alert_kind_name(AlertKind kind)
{
    return kind_names[kind - ALERT_NEW_CAUSE];
}

bool alert_is_on_event(const AlertConfig *alert)
{
    return alert->on < ALERT_BACKLOG;
}

static const char *terms_in_words(unsigned terms)
{
    if (terms == TERMS_OF_CAUSE)
        return "only broker:, queue:, cause:, reason:, type:, code: and words";
    return terms == TERMS_OF_ORIGIN ? "only broker: and queue:" : "no match";
}

static bool read_match(const SectionCheck *check, AlertConfig *alert, Error *err)
{
    alert->match = alert->match ? alert->match : "";
    if (!arrival_query_parse(check->arena, alert->match, &check->config->keys, &alert->query, err))
        return false;
    unsigned allowed = kinds[alert->on].terms;
    for (size_t i = 0; i < alert->query->term_count; i++)
        if (!(allowed & 1U << alert->query->terms[i].kind))
            return error_set(err, ERROR_INVALID, "%.100s cannot be used here: %s takes %s",
                             alert->query->terms[i].text, alert_kind_name(alert->on),
                             terms_in_words(allowed));
    return true;
}

static bool is_given(const SectionCheck *check, const char *key)
{
    const ConfigNode *node = config_node_child(check->node, key);
    return node && node->kind != NODE_EMPTY;
}

static bool check_alert(const SectionCheck *check, void *item, Error *err)
{
    AlertConfig *alert = item;
    bool counts = alert->on == ALERT_BACKLOG || alert->on == ALERT_RATE;
    if (counts != is_given(check, "above"))
        return section_refuse(check, "above", err,
                              counts ? "`above` is missing: the count above which to tell"
                                     : "only backlog and rate have a count");
    if (alert->notify.count == 0)
        return section_refuse(check, "notify", err, "name at least one notifier");
    for (size_t i = 0; i < alert->notify.count; i++)
        if (!notifier_named(&check->config->notifiers, alert->notify.items[i]))
            return section_refuse(
                check, "notify", err,
                arena_printf(check->arena, "no notifier is named %.64s", alert->notify.items[i]));
    if (!is_given(check, "wait"))
        alert->wait_us = kinds[alert->on].wait_us;
    if (!is_given(check, "repeat"))
        alert->repeat_us = kinds[alert->on].repeat_us;
    return read_match(check, alert, err) || section_blame(check, "match", err);
}

const Section alerts_section = {settings, sizeof(AlertConfig), .check = check_alert};
