/* watch/rules/list.c: a rule's settings in words. */
#include "watch/rules/list.h"

#include "job/pace.h"

#include <inttypes.h>

static void describe_sending(GString *words, const RuleConfig *rule, Arena *arena)
{
    const SendConfig *send = rule->send;
    if (send->webhook)
        g_string_append_printf(words, " by %s", send->webhook);
    if (send->to)
        g_string_append_printf(words, " to %s", send->to);
    if (send->broker)
        g_string_append_printf(words, " on %s", send->broker);
    if (send->after_us > 0)
        g_string_append_printf(words, " after %s", duration_format(arena, send->after_us));
    if (rule->action == ACTION_REPLAY && send->attempts > 1)
        g_string_append_printf(words, " ×%g, %" PRId64 " attempts", send->backoff, send->attempts);
    if (send->rate > 0)
        g_string_append_printf(words, ", %g a second", send->rate);
    if (send->patch_file)
        g_string_append(words, ", patched");
    if (send->fixer)
        g_string_append_printf(words, ", fixed by %s", send->fixer);
    for (size_t i = 0; i < send->include.count; i++)
        g_string_append_printf(words, "%s%s", i == 0 ? ", including " : " and ",
                               send->include.items[i]);
}

static Rule *describe(Arena *arena, const RuleConfig *config)
{
    static const RuleAction actions[] = {
        [ACTION_REPLAY] = RULE_ACTION__RULE_ACTION_REPLAY,
        [ACTION_DISCARD] = RULE_ACTION__RULE_ACTION_DISCARD,
        [ACTION_COMPENSATE] = RULE_ACTION__RULE_ACTION_COMPENSATE,
    };
    Rule *rule = PROTO_NEW(arena, rule);
    rule->name = arena_strdup(arena, config->name);
    rule->match = arena_strdup(arena, config->match);
    rule->actor = arena_strdup(arena, config->actor);
    rule->action = actions[config->action];
    g_autoptr(GString) words =
        g_string_new(proto_enum_word(arena, &rule_action__descriptor, (int)rule->action));
    if (config->send) {
        describe_sending(words, config, arena);
        rule->max_age = span_new(arena, config->send->max_age_us);
        rule->undated = config->send->undated;
    }
    rule->summary = arena_strdup(arena, words->str);
    return rule;
}

Rule **rules_describe(Arena *arena, const RuleList *rules)
{
    Rule **described = ARENA_NEW(arena, Rule *, rules->count);
    for (size_t i = 0; i < rules->count; i++)
        described[i] = describe(arena, &rules->items[i]);
    return described;
}
