/* cli/commands/letters/change.c: `dlo discard` and `dlo reopen`: count, show, ask, and change what
 * was counted. */
#include "cli/commands/letters/change.h"

#include "cli/terminal/input.h"
#include "cli/terminal/progress.h"
#include "protobuf/json.h"

#include <inttypes.h>

typedef struct {
    const char *method;
    const ProtobufCMessageDescriptor *request_type;
    const char *verb;
    const char *doing;
    const char *done;
    const char *from_state;
    bool is_discard;
} Change;

/* Both methods' messages number their fields alike, so one is the other on the wire. */
static bool recast(Arena *arena, const void *message, const ProtobufCMessageDescriptor *type,
                   void *out, Error *err)
{
    return proto_unpack(arena, type, proto_pack(arena, message), out, err);
}

void change_sum_add(Cli *cli, ChangeSum *sum, const ReopenLettersResponse *page)
{
    sum->count += page->count;
    sum->cutoff = page->cutoff;
    sum->listing.unknown_count += page->unknown_count;
    listing_add_months(cli, &sum->listing, page->archived_months, page->n_archived_months);
    for (size_t i = 0; i < page->n_passed_over; i++) {
        PassedOver *passed = page->passed_over[i];
        size_t at = 0;
        while (at < sum->reason_count && sum->passed_over[at]->reason != passed->reason)
            at++;
        if (at < sum->reason_count)
            sum->passed_over[at]->count += passed->count;
        else
            ARENA_APPEND(cli->arena, sum->passed_over, sum->reason_count, passed);
    }
}

/* Follows every page. `sum` carries the cutoff in and out. `expected` is 0 for a dry run. */
static bool run_pages(Cli *cli, const Change *change, uint64_t expected, ChangeSum *sum, Error *err)
{
    DiscardLettersRequest request = DISCARD_LETTERS_REQUEST__INIT;
    request.query = cli->query;
    request.note = flag_text_or(cli, "note", "");
    request.dry_run = expected == 0;
    g_autoptr(Progress) progress =
        request.dry_run ? progress_start(cli, PROGRESS_READS, "Counting", 0)
                        : progress_start(cli, PROGRESS_CHANGES, change->doing, expected);
    *sum = (ChangeSum){.cutoff = sum->cutoff};
    do {
        request.cutoff = sum->cutoff;
        void *typed;
        void *response;
        ReopenLettersResponse *page;
        if (!recast(cli->arena, &request, change->request_type, &typed, err) ||
            !letters_call(cli, change->method, typed, cli->arena, &response, err) ||
            !recast(cli->arena, response, &reopen_letters_response__descriptor, &page, err))
            return progress_fail(progress, err, "%s",
                                 request.dry_run
                                     ? "they were only counted, so run this again to start over"
                                     : "run this again for the rest");
        change_sum_add(cli, sum, page);
        const DiscardLettersResponse *discarded = change->is_discard ? response : NULL;
        if (discarded && *discarded->discard_id)
            sum->discard_id = discarded->discard_id;
        progress_add(progress, page->count);
        request.page_token = page->next_page_token;
    } while (*request.page_token != '\0');
    return true;
}

void change_print_json(Cli *cli, const ChangeSum *sum, bool is_dry_run, const char *more)
{
    g_autoptr(GString) json = g_string_new(NULL);
    for (size_t i = 0; i < sum->reason_count; i++) {
        g_string_append(json, i == 0 ? ",\"passedOver\":[" : ",");
        proto_json_append(json, sum->passed_over[i], PROTO_JSON_CLI);
    }
    if (json->len > 0)
        g_string_append_c(json, ']');
    if (sum->listing.unknown_count > 0)
        g_string_append_printf(json, ",\"unknown\":%" PRIu64, sum->listing.unknown_count);
    output_line(cli->out, "{\"count\":%" PRIu64 ",\"dryRun\":%s%s%s}", sum->count,
                is_dry_run ? "true" : "false", json->str, more);
}

void change_print_passed_over(Cli *cli, const ChangeSum *sum)
{
    for (size_t i = 0; i < sum->reason_count; i++)
        output_line(cli->messages, "Passed over %s: %s.",
                    text_plural(cli->arena, sum->passed_over[i]->count, "matching letter"),
                    sum->passed_over[i]->text);
    listing_finish(cli, &sum->listing);
}

static bool confirm(Cli *cli, const Change *change, const ChangeSum *sum, const char *letters,
                    Error *err)
{
    output_line(cli->messages, "%s %s: %s", letters, sum->count == 1 ? "matches" : "match",
                cli->query);
    if (!flag_is_set(cli, "yes"))
        change_print_passed_over(cli, sum);
    return input_confirm(cli, arena_printf(cli->arena, "%s %s?", change->verb, letters), err);
}

static bool run_change(Cli *cli, const Change *change, Error *err)
{
    ChangeSum sum = {.cutoff = ""};
    if (!run_pages(cli, change, 0, &sum, err))
        return false;
    uint64_t expected = sum.count;
    bool is_dry_run = flag_is_set(cli, "dry-run");
    const char *noun = arena_printf(cli->arena, "%s letter", change->from_state);
    const char *letters = text_plural(cli->arena, expected, noun);
    if (expected > 0 && !is_dry_run) {
        if (!confirm(cli, change, &sum, letters, err) ||
            !run_pages(cli, change, expected, &sum, err))
            return false;
        if (sum.count != expected)
            output_warning(cli->messages, "some letters changed state after they were counted");
    }
    if (cli->json)
        change_print_json(cli, &sum, is_dry_run,
                          sum.discard_id
                              ? arena_printf(cli->arena, ",\"discardId\":\"%s\"", sum.discard_id)
                              : "");
    else if (is_dry_run)
        output_line(cli->out, "Would %c%s %s.", g_ascii_tolower(*change->verb), change->verb + 1,
                    letters);
    else
        output_line(cli->out, "%s %s.", change->done, text_plural(cli->arena, sum.count, "letter"));
    change_print_passed_over(cli, &sum);
    if (sum.discard_id && !cli->json)
        output_line(cli->messages, "To take it back: dlo undo %s", sum.discard_id);
    if (expected == 0 && sum.reason_count == 0)
        query_hint_at_ids(cli);
    return true;
}

static bool run_discard(Cli *cli, Error *err)
{
    const Change change = {"DiscardLetters",
                           &discard_letters_request__descriptor,
                           "Discard",
                           "Discarding",
                           "Discarded",
                           "open",
                           true};
    return run_change(cli, &change, err);
}

static bool run_reopen(Cli *cli, Error *err)
{
    bool withdraws =
        g_regex_match_simple("(^|\\s)is:\"?succeeded\"?(\\s|$)", cli->query, G_REGEX_CASELESS, 0);
    const Change change = {
        "ReopenLetters", &reopen_letters_request__descriptor,   "Reopen", "Reopening",
        "Reopened",      withdraws ? "succeeded" : "discarded", false};
    return run_change(cli, &change, err);
}

static const Flag change_flags[] = {
    {.name = "dry-run", .help = "Only count"},
    {0},
};

const Command discard_command = {
    .name = "discard",
    .operands = "QUERY",
    .summary = "Set open letters aside",
    .description = "It counts the letters and asks. Those that arrive meanwhile stay open.\n"
                   "Nothing is deleted: `dlo undo` or `dlo reopen` brings them back.",
    .examples = "dlo discard queue:telemetry reason:expired --note \"stale readings\"",
    .flags = change_flags,
    .traits = COMMAND_QUERY | COMMAND_NOTE | COMMAND_ASKS,
    .run = run_discard,
};

const Command reopen_command = {
    .name = "reopen",
    .operands = "QUERY",
    .summary = "Open discarded letters again",
    .description = "It counts the letters and asks. It says how many others match, and why it\n"
                   "passes them over.\n\n"
                   "With is:succeeded in the query it withdraws confirmations instead: each\n"
                   "letter goes back to the state that it was confirmed in.",
    .examples = "dlo reopen cause:5f1c09e2a7b3d648 --yes",
    .flags = change_flags,
    .traits = COMMAND_QUERY | COMMAND_NOTE | COMMAND_ASKS,
    .run = run_reopen,
};
