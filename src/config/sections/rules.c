/* config/sections/rules.c: rules, each a query and one action. */
#include "base/clock.h"
#include "config/sections.h"
#include "job/hazard.h"
#include "json/patch.h"

#include <math.h>

/* The rows that both ways of sending have. */
// clang-format off
#define SEND_SETTINGS                                                                              \
    {SETTING("max_age", SETTING_DURATION, SendConfig, max_age_us), .fallback = "1h",               \
     .least = "1s", .help = "a letter that failed longer ago is left open"},                       \
    {SETTING("undated", SETTING_BOOL, SendConfig, undated), .fallback = "false",                   \
     .help = "whether to send drained letters that do not say when they failed"},                  \
    {SETTING("to", SETTING_TEXT, SendConfig, to),                                                  \
     .help = "the queue or topic to send to, in place of the origin"},                             \
    {SETTING("broker", SETTING_TEXT, SendConfig, broker),                                          \
     .help = "the broker to send to, in place of the letter's own"},                               \
    {SETTING("rate", SETTING_REAL, SendConfig, rate), .least = "0.001", .most = "1000000",         \
     .help = "the most letters to send in a second"},                                              \
    {SETTING("patch", SETTING_PATH, SendConfig, patch_file),                                       \
     .help = "a file with a JSON Patch for each body"},                                            \
    {SETTING("fixer", SETTING_TEXT, SendConfig, fixer),                                            \
     .help = "the name of a fixer for each message"},                                           \
    {SETTING("include", SETTING_TEXTS, SendConfig, include),                                       \
     .help = "the hazards to send in spite of: fan-out, no-way-back, whole-batch"}
// clang-format on

static const Setting replay_settings[] = {
    {SETTING("after", SETTING_DURATION, SendConfig, after_us), .fallback = "1s", .most = "30d",
     .help = "the delay before the first attempt"},
    {SETTING("backoff", SETTING_REAL, SendConfig, backoff), .fallback = "2", .least = "1",
     .most = "100", .help = "how many times longer each later delay is"},
    {SETTING("max_delay", SETTING_DURATION, SendConfig, max_delay_us), .fallback = "30d",
     .most = "30d", .help = "the longest delay"},
    {SETTING("attempts", SETTING_COUNT, SendConfig, attempts), .fallback = "3", .least = "1",
     .most = "1000", .help = "the replays of one message after which it is left open"},
    SEND_SETTINGS,
    {0},
};

static const Setting compensate_settings[] = {
    {SETTING("webhook", SETTING_TEXT, SendConfig, webhook),
     .help = "the name of a webhook notifier to post each letter to, in place of `to`"},
    {SETTING("after", SETTING_DURATION, SendConfig, after_us), .fallback = "0s", .most = "30d",
     .help = "the delay before a letter is sent"},
    SEND_SETTINGS,
    {0},
};

static bool check_send(const SectionCheck *check, void *item, Error *err)
{
    const SendConfig *send = item;
    if (send->fixer && !config_fixer(check->config, send->fixer))
        return section_refuse(check, "fixer", err, "no fixer has that name");
    if (send->broker && !config_broker(check->config, send->broker))
        return section_refuse(check, "broker", err, "no broker has that name");
    if (!send->webhook)
        return true;
    const NotifierConfig *notifier = notifier_named(&check->config->notifiers, send->webhook);
    if (!notifier || notifier->type != NOTIFIER_WEBHOOK)
        return section_refuse(check, "webhook", err,
                              "expected the name of a notifier whose type is webhook");
    if (send->to || send->broker || send->rate > 0 || send->patch_file || send->fixer ||
        send->include.count > 0)
        return section_refuse(
            check, "webhook", err,
            "to, broker, rate, patch, fixer and include are for a queue, not a webhook");
    return true;
}

static const Section replay_section = {replay_settings, sizeof(SendConfig), .check = check_send};
static const Section compensate_section = {compensate_settings, sizeof(SendConfig),
                                           .check = check_send};

static const Setting settings[] = {
    {SETTING("name", SETTING_TEXT, RuleConfig, name), .required = true, .unique = true,
     .help = "what timelines and the audit log call it, after `rule:`"},
    {SETTING("match", SETTING_TEXT, RuleConfig, match), .required = true,
     .help = "a query for the letters that it takes"},
    {SETTING("replay", SETTING_SECTION, RuleConfig, replay), .section = &replay_section,
     .help = "sends them back"},
    {SETTING("compensate", SETTING_SECTION, RuleConfig, compensate), .section = &compensate_section,
     .help = "sends them to another queue or to a webhook"},
    {SETTING("discard", SETTING_BOOL, RuleConfig, discard), .fallback = "false",
     .help = "whether it discards them"},
    {0},
};

bool arrival_query_parse(Arena *arena, const char *text, const BusinessKeys *keys,
                         const Query **out, Error *err)
{
    Query *query = NULL;
    if (!query_parse(arena, text, keys, clock_now_us(), &query, err))
        return false;
    for (size_t i = 0; i < query->term_count; i++) {
        TermKind kind = query->terms[i].kind;
        if (kind == TERM_ID || kind == TERM_JOB || kind == TERM_PLAN || kind == TERM_STATE ||
            term_is_time(&query->terms[i]))
            return error_set(err, ERROR_INVALID,
                             "%.100s cannot be used here: letters are matched as they arrive",
                             query->terms[i].text);
    }
    *out = query;
    return true;
}

/* One compensation may follow that many replays. Any more is a loop between queues. */
static int64_t most_replays(const Config *config)
{
    int64_t most = config->limits.replays_per_letter;
    for (size_t i = 0; i < config->rules.count; i++)
        most = MAX(most, config->rules.items[i].replay.attempts);
    return most;
}

static bool choose_action(const SectionCheck *check, RuleConfig *rule, Error *err)
{
    bool replays = config_node_child(check->node, "replay") != NULL;
    bool compensates = config_node_child(check->node, "compensate") != NULL;
    if (replays + compensates + rule->discard != 1)
        return section_refuse(check, NULL, err,
                              "a rule has one action: replay, compensate or `discard: true`");
    if (compensates && !rule->compensate.to && !rule->compensate.webhook)
        return section_refuse(check, "compensate", err, "say where to: `to` or `webhook`");
    rule->action = ACTION_DISCARD;
    if (replays || compensates) {
        rule->action = replays ? ACTION_REPLAY : ACTION_COMPENSATE;
        rule->send = replays ? &rule->replay : &rule->compensate;
    }
    rule->compensate.attempts = most_replays(check->config) + 1;
    rule->compensate.backoff = 1;
    rule->compensate.max_delay_us = rule->compensate.after_us;
    return true;
}

static bool read_patch(Arena *arena, RuleConfig *rule, Error *err)
{
    rule->patch = "";
    if (!rule->send || !rule->send->patch_file)
        return true;
    g_autofree char *text = NULL;
    g_autoptr(GError) problem = NULL;
    size_t size = 0;
    JsonPatch *patch = NULL;
    if (!g_file_get_contents(rule->send->patch_file, &text, &size, &problem))
        return error_set(err, ERROR_INVALID, "%s", problem->message);
    if (!json_patch_parse(arena, bytes_of(text, size), &patch, err))
        return error_wrap(err, "%s", rule->send->patch_file);
    rule->patch = arena_strdup(arena, text);
    rule->parsed_patch = patch;
    return true;
}

/* The other hazards are of single letters, and need a person to look at each. */
static bool read_inclusions(const SectionCheck *check, RuleConfig *rule, Error *err)
{
    for (size_t i = 0; rule->send && i < rule->send->include.count; i++) {
        Inclusion inclusion = INCLUSION__INCLUSION_UNSPECIFIED;
        if (!hazard_parse(rule->send->include.items[i], &inclusion, err) ||
            (inclusion != INCLUSION__INCLUSION_FAN_OUT &&
             inclusion != INCLUSION__INCLUSION_NO_WAY_BACK &&
             inclusion != INCLUSION__INCLUSION_WHOLE_BATCH))
            return section_refuse(check, rule->action == ACTION_REPLAY ? "replay" : "compensate",
                                  err,
                                  "a rule can include only fan-out, no-way-back and whole-batch");
        ARENA_APPEND(check->arena, rule->inclusions, rule->inclusion_count, inclusion);
    }
    return true;
}

static bool check_rule(const SectionCheck *check, void *item, Error *err)
{
    RuleConfig *rule = item;
    rule->actor = rule_actor(check->arena, rule->name);
    rule->place = check->node->place;
    if (!arrival_query_parse(check->arena, rule->match, &check->config->keys, &rule->query, err))
        return section_blame(check, "match", err);
    if (rule->query->term_count == 0)
        return section_refuse(check, "match", err, "write queue:* to take every letter");
    return choose_action(check, rule, err) && read_inclusions(check, rule, err) &&
           (read_patch(check->arena, rule, err) || section_blame(check, NULL, err));
}

const Section rules_section = {settings, sizeof(RuleConfig), .check = check_rule};

const RuleConfig *rule_named(const RuleList *rules, const char *name)
{
    for (size_t i = 0; i < rules->count; i++)
        if (g_str_equal(rules->items[i].name, name))
            return &rules->items[i];
    return NULL;
}

const char *rule_actor(Arena *arena, const char *name)
{
    return arena_printf(arena, "rule:%s", name);
}

int64_t rule_delay_us(const RuleConfig *rule, uint32_t replay_count)
{
    const SendConfig *send = rule->send;
    if (!send || replay_count >= send->attempts)
        return 0;
    double growth = fmin(pow(send->backoff, replay_count), (double)INT64_MAX);
    return (int64_t)fmin((double)send->after_us * growth, (double)send->max_delay_us);
}
