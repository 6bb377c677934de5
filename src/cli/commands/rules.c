/* cli/commands/rules.c: `dlo rules` and `dlo rules test`. */
#include "cli/commands/letters/listing.h"
#include "cli/terminal/table.h"
#include "watch/rules/list.h"

#include <string.h>
#include <unistd.h>

static const Column rule_columns[] = {
    {.title = "RULE"},
    {.title = "WAITING", .is_number = true},
    {.title = "DONE", .is_number = true},
    {.title = "EXHAUSTED", .is_number = true},
    {.title = "TOO OLD", .is_number = true},
    {.title = "UNSENDABLE", .is_number = true},
    {.title = "LAST"},
    {.title = "ACTION", .shrinks = true},
    {.title = "MATCH", .shrinks = true},
    {0},
};

static const Column trial_columns[] = {
    {.title = "RULE"},
    {.title = "MATCHES", .is_number = true},
    {.title = "OPEN", .is_number = true},
    {.title = "TOO OLD", .is_number = true},
    {.title = "SHADOWED", .is_number = true},
    {.title = "UNKNOWN", .is_number = true},
    {.title = "NEWEST"},
    {0},
};

static void print_error(Cli *cli, const Rule *rule)
{
    if (*rule->last_error)
        output_warning(cli->messages, "the latest error of %s: %s", rule->name,
                       text_line(cli->arena, bytes_of_string(rule->last_error)));
    if (strstr(rule->last_error, "--include"))
        output_line(cli->messages, "In a rule, write `to` and `include` for --to and --include.");
}

static void print_rules(Cli *cli, const ListRulesResponse *list)
{
    Arena *arena = cli->arena;
    g_autoptr(Table) table = table_new(cli->out, rule_columns);
    for (size_t i = 0; i < list->n_rules; i++) {
        const Rule *rule = list->rules[i];
        TABLE_ADD(table, rule->name, text_count(arena, rule->waiting_count),
                  text_count(arena, rule->done_count), text_count(arena, rule->exhausted_count),
                  text_count(arena, rule->too_old_count), text_count(arena, rule->unsendable_count),
                  text_age(arena, rule->last_time, clock_now_us()), rule->summary, rule->match);
    }
    table_flush(table);
    for (size_t i = 0; i < list->n_rules; i++)
        print_error(cli, list->rules[i]);
    if (list->n_rules == 0)
        output_line(cli->messages, "The server's config has no rules.");
}

static bool run_rules(Cli *cli, Error *err)
{
    ListRulesResponse *list = NULL;
    if (!client_call(cli, &watch_service__descriptor, "ListRules",
                     PROTO_NEW(cli->arena, list_rules_request), cli->arena, &list, err))
        return false;
    for (size_t i = 0; cli->json && i < list->n_rules; i++)
        output_json(cli->out, list->rules[i]);
    if (!cli->json)
        print_rules(cli, list);
    return true;
}

/* The server's rules are fetched first, so that a reload between two pages changes nothing. */
static bool choose_rules(Cli *cli, TestRulesRequest *request, Error *err)
{
    const char *path = flag_text(cli, "config");
    Config *config = NULL;
    ListRulesResponse *list = NULL;
    if (path ? !config_load(cli->arena, path, (OptionList){0}, environ, &config, err)
             : !client_call(cli, &watch_service__descriptor, "ListRules",
                            PROTO_NEW(cli->arena, list_rules_request), cli->arena, &list, err))
        return false;
    request->rules = path ? rules_describe(cli->arena, &config->rules) : list->rules;
    request->n_rules = path ? config->rules.count : list->n_rules;
    return request->n_rules > 0 ||
           error_set(err, ERROR_NOT_FOUND, "%s has no rules", path ? path : "the server's config");
}

static void add_page(Arena *arena, TestRulesResponse *total, const TestRulesResponse *page)
{
    total->letter_count += page->letter_count;
    for (size_t i = 0; i < page->n_trials; i++) {
        const RuleTrial *more = page->trials[i];
        if (i == total->n_trials) {
            ARENA_APPEND(arena, total->trials, total->n_trials, proto_copy(arena, more));
            continue;
        }
        RuleTrial *trial = total->trials[i];
        trial->match_count += more->match_count;
        trial->open_count += more->open_count;
        trial->too_old_count += more->too_old_count;
        trial->shadowed_count += more->shadowed_count;
        trial->unknown_count += more->unknown_count;
        if (!*trial->example_id)
            trial->example_id = arena_strdup(arena, more->example_id);
    }
}

static void print_trials(Cli *cli, const TestRulesResponse *total)
{
    Arena *arena = cli->arena;
    g_autoptr(Table) table = table_new(cli->out, trial_columns);
    for (size_t i = 0; i < total->n_trials; i++) {
        const RuleTrial *trial = total->trials[i];
        TABLE_ADD(table, trial->name, text_count(arena, trial->match_count),
                  text_count(arena, trial->open_count), text_count(arena, trial->too_old_count),
                  text_count(arena, trial->shadowed_count), text_count(arena, trial->unknown_count),
                  trial->example_id);
    }
    table_flush(table);
    output_line(cli->messages, "Tried %s. Nothing changed: rules act only on letters that arrive.",
                text_plural(arena, total->letter_count, "letter"));
}

static bool run_rules_test(Cli *cli, Error *err)
{
    TestRulesRequest request = TEST_RULES_REQUEST__INIT;
    TestRulesResponse total = TEST_RULES_RESPONSE__INIT;
    Listing listing = {.token = ""};
    request.query = cli->query;
    if (!choose_rules(cli, &request, err))
        return false;
    for (bool more = true; more;) {
        g_autoptr(Arena) arena = arena_new();
        TestRulesResponse *page = NULL;
        request.page_token = listing.token;
        if (!client_call(cli, &watch_service__descriptor, "TestRules", &request, arena, &page, err))
            return false;
        add_page(cli->arena, &total, page);
        output_status(cli->messages, "tried %s", text_plural(arena, total.letter_count, "letter"));
        listing_add_months(cli, &listing, page->archived_months, page->n_archived_months);
        listing.unknown_count += page->unknown_count;
        more = listing_continue(cli, &listing, page->next_page_token);
    }
    output_clear_status(cli->messages);
    for (size_t i = 0; cli->json && i < total.n_trials; i++)
        output_json(cli->out, total.trials[i]);
    if (!cli->json)
        print_trials(cli, &total);
    listing_finish(cli, &listing);
    return true;
}

const Command rules_command = {
    .name = "rules",
    .summary = "List the rules, and what each has done",
    .description = "Letters that are exhausted, too old or unsendable were left open.",
    .examples = "dlo rules\ndlo audit --actor rule:gateway-timeouts",
    .run = run_rules,
};

const Command rules_test_command = {
    .name = "rules test",
    .operands = "[QUERY...]",
    .summary = "Show what each rule would match among the stored letters",
    .description = "It changes nothing. A letter counts for the first rule that matches it, and\n"
                   "is shadowed for any later one.",
    .examples = "dlo rules test since:1d\ndlo rules test --config next.yaml",
    .flags =
        (const Flag[]){
            {.name = "config", .value = "FILE", .help = "Try this file's rules, not the server's"},
            {0},
        },
    .traits = COMMAND_QUERY,
    .run = run_rules_test,
};
