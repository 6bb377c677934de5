/* config/watch_test.c: rules, alerts and notifiers in the config file. */
#include "base/clock.h"
#include "config/config.h"
#include "support/manual.h"
#include "support/test.h"

#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

#define HOOK "notifiers: {hook: {type: webhook, url: 'http://h'}}\n"
#define RULE(fields) HOOK "rules: [{name: r, " fields "}]"
#define ALERT(fields) HOOK "alerts: [{name: a, " fields "}]"
#define MAIL(fields) "notifiers: {m: {type: email, " fields "}}"
#define ADDRESSED "url: 'smtp://m', from: a@b.c, to: d@e.f"

static bool try_load(Arena *arena, const char *yaml, Config **config, Error *err)
{
    char *variables[] = {"SLACK_URL=https://s", "DINGTALK_URL=https://d", "DINGTALK_SECRET=x",
                         "HOOK_SECRET=x",       "SMTP_PASSWORD=x",        NULL};
    g_autofree char *path = NULL;
    int file = g_file_open_tmp("dlo-watch-XXXXXX", &path, NULL);
    assert_int_equal(write(file, yaml, strlen(yaml)), strlen(yaml));
    close(file);
    bool loaded = config_load(arena, path, (OptionList){0}, variables, config, err);
    g_remove(path);
    return loaded;
}

static Config *load(Arena *arena, const char *yaml)
{
    Config *config = NULL;
    Error err;
    assert_ok(try_load(arena, yaml, &config, &err));
    return config;
}

static void a_mistake_is_refused_with_its_key(void **state)
{
    static const char *const cases[][2] = {
        {RULE("match: x"), "rules[0]: a rule has one action"},
        {RULE("match: x, discard: true, replay: {}"), "rules[0]: a rule has one action"},
        {RULE("match: ' ', discard: true"), "match: write queue:*"},
        {RULE("match: 'since:1h', discard: true"), "match: since:1h cannot be used here"},
        {"grouping: [{match: x}]", "grouping[0]: `by` is missing"},
        {"grouping: [{by: [task]}]", "grouping[0].by: "},
        {"grouping: [{by: [key.task]}]", "grouping[0].by: "},
        {"grouping: [{match: 'replays:1', by: [header.a]}]",
         "match: replays:1 cannot be used here"},
        {RULE("match: x, replay: {attempts: 0}"), "attempts: must be at least 1"},
        {RULE("match: x, replay: {fixer: f}"), "fixer: no fixer has that name"},
        {RULE("match: x, replay: {patch: /no/such.json}"), "/no/such.json"},
        {RULE("match: x, compensate: {}"), "compensate: say where to"},
        {RULE("match: x, compensate: {webhook: chat}"), "webhook: expected the name of"},
        {RULE("match: x, compensate: {webhook: hook, to: q}"), "are for a queue, not a webhook"},
        {RULE("match: x, compensate: {webhook: hook, include: fan-out}"), "are for a queue"},
        {RULE("match: x, replay: {include: [fan-out, doubtful]}"),
         "replay: a rule can include only"},
        {RULE("match: x, compensate: {to: q, include: all}"),
         "compensate: a rule can include only"},
        {ALERT("on: backlog, notify: hook"), "`above` is missing"},
        {ALERT("on: new_cause, above: 1, notify: hook"), "only backlog and rate have a count"},
        {ALERT("on: new_cause, notify: chat"), "notify: no notifier is named chat"},
        {ALERT("on: new_cause, notify: []"), "notify: name at least one"},
        {ALERT("on: new_cause, notify: hook, match: 'body:x'"), "body:x cannot be used here"},
        {ALERT("on: drain_down, notify: hook, match: x"), "takes only broker: and queue:"},
        {"notifiers: {s: {type: slack, url: hunter2}}", "url: expected a URL"},
        {"notifiers: {s: {type: slack, url: 'http://h', secret: hunter2}}", "no such setting"},
        {"notifiers: {w: {type: webhook, url: 'http://h', secret: whsec_hunter2!}}", "base64"},
        {MAIL("url: 'smtp://m', from: \"a@b.c\\n\", to: d@e.f"), "`from` must be like"},
        {MAIL("url: 'smtp://m', from: a@b.c"), "`to` must be like"},
        {MAIL("url: 'smtp://u:hunter2@m'"), "give the login as"},
        {MAIL(ADDRESSED ", user: u, password: hunter2, starttls: no"), "never sent without TLS"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Config *config = NULL;
        Error err = {0};
        if (try_load(*state, cases[i][0], &config, &err) || !strstr(err.message, cases[i][1]) ||
            strstr(err.message, "hunter2"))
            fail_msg("%s gave \"%s\"", cases[i][0], err.message);
    }
}

static void delays_grow_up_to_their_limit_and_end_with_the_attempts(void **state)
{
    Config *config =
        load(*state, RULE("match: x, replay: {backoff: 3, max_delay: 20s, attempts: 1000}"));
    const int64_t seconds[][2] = {{0, 1}, {1, 3}, {2, 9}, {3, 20}, {999, 20}, {1000, 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(seconds); i++)
        assert_int_equal(rule_delay_us(config->rules.items, (uint32_t)seconds[i][0]),
                         seconds[i][1] * SECOND_US);
}

static void a_rule_accepts_just_the_hazards_that_it_names(void **state)
{
    assert_int_equal(load(*state, RULE("match: x, replay: {}"))->rules.items->inclusion_count, 0);
    const RuleConfig *rule =
        load(*state, RULE("match: x, compensate: {to: q, include: [no-way-back]}"))->rules.items;
    assert_int_equal(rule->inclusion_count, 1);
    assert_int_equal(rule->inclusions[0], INCLUSION__INCLUSION_NO_WAY_BACK);
}

static void a_webhooks_key_may_lack_its_padding(void **state)
{
    Config *config =
        load(*state, "notifiers: {w: {type: webhook, url: 'http://h', secret: whsec_aGVsbG8}}");
    assert_bytes(config->notifiers.items[0].key, BYTES("hello"));
}

static void the_examples_in_the_manual_load(void **state)
{
    const char **rules = manual_blocks(*state, manual_page(*state, "guides/rules.md"), "yaml");
    const char **alerts = manual_blocks(*state, manual_page(*state, "guides/alerts.md"), "yaml");
    assert_int_equal(load(*state, rules[0])->rules.count, 3);
    assert_int_equal(load(*state, alerts[0])->alerts.count, 2);
    assert_int_equal(load(*state, alerts[1])->notifiers.count, 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_mistake_is_refused_with_its_key),
        ARENA_TEST(delays_grow_up_to_their_limit_and_end_with_the_attempts),
        ARENA_TEST(a_rule_accepts_just_the_hazards_that_it_names),
        ARENA_TEST(a_webhooks_key_may_lack_its_padding),
        ARENA_TEST(the_examples_in_the_manual_load),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
