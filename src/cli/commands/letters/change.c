/* cli/commands/letters/change.c: `dlo discard` and `dlo reopen`: count, show, ask, and change what
 * was counted. */
#include "cli/commands/letters/listing.h"
#include "cli/terminal/input.h"

#include <inttypes.h>

typedef struct {
    const char *method;
    const ProtobufCMessageDescriptor *request_type;
    const char *verb;
    const char *done;
    const char *from_state;
} Change;

/* Both methods' messages have the same fields, so one is the other on the wire. */
static bool recast(Arena *arena, const void *message, const ProtobufCMessageDescriptor *type,
                   void *out, Error *err)
{
    return proto_unpack(arena, type, proto_pack(arena, message), out, err);
}

/* Follows every page. `sum` carries the cutoff in and out. `expected` is 0 for a dry run. */
static bool run_pages(Cli *cli, const Change *change, uint64_t expected,
                      DiscardLettersResponse *sum, Error *err)
{
    DiscardLettersRequest request = DISCARD_LETTERS_REQUEST__INIT;
    request.query = cli->query;
    request.note = flag_text_or(cli, "note", "");
    request.dry_run = expected == 0;
    sum->count = 0;
    do {
        request.cutoff = sum->cutoff;
        void *typed;
        void *response;
        DiscardLettersResponse *page;
        if (!recast(cli->arena, &request, change->request_type, &typed, err) ||
            !letters_call(cli, change->method, typed, cli->arena, &response, err) ||
            !recast(cli->arena, response, &discard_letters_response__descriptor, &page, err))
            return false;
        sum->count += page->count;
        sum->cutoff = page->cutoff;
        request.page_token = page->next_page_token;
        if (request.dry_run)
            output_status(cli->messages, "Counting: %s so far", text_count(cli->arena, sum->count));
        else
            output_progress(cli->messages, sum->count, expected, "");
    } while (*request.page_token != '\0');
    output_clear_status(cli->messages);
    return true;
}

static bool run_change(Cli *cli, const Change *change, Error *err)
{
    DiscardLettersResponse sum = DISCARD_LETTERS_RESPONSE__INIT;
    if (!run_pages(cli, change, 0, &sum, err))
        return false;
    uint64_t expected = sum.count;
    bool is_dry_run = flag_is_set(cli, "dry-run");
    const char *noun = arena_printf(cli->arena, "%s letter", change->from_state);
    const char *letters = text_plural(cli->arena, expected, noun);
    if (expected > 0 && !is_dry_run) {
        output_line(cli->messages, "%s %s: %s", letters, expected == 1 ? "matches" : "match",
                    cli->query);
        if (!input_confirm(cli, arena_printf(cli->arena, "%s %s?", change->verb, letters), err))
            return false;
        if (!run_pages(cli, change, expected, &sum, err))
            return error_wrap(err, "stopped after %s of %s; it is safe to run this again",
                              text_count(cli->arena, sum.count), letters);
        if (sum.count != expected)
            output_warning(cli->messages, "some letters changed state after they were counted");
    }
    if (cli->json)
        output_line(cli->out, "{\"count\":%" PRIu64 ",\"dryRun\":%s}", sum.count,
                    is_dry_run ? "true" : "false");
    else if (is_dry_run)
        output_line(cli->out, "Would %c%s %s.", g_ascii_tolower(*change->verb), change->verb + 1,
                    letters);
    else
        output_line(cli->out, "%s %s.", change->done, text_plural(cli->arena, sum.count, "letter"));
    return true;
}

static bool run_discard(Cli *cli, Error *err)
{
    const Change change = {"DiscardLetters", &discard_letters_request__descriptor, "Discard",
                           "Discarded", "open"};
    return run_change(cli, &change, err);
}

static bool run_reopen(Cli *cli, Error *err)
{
    const Change change = {"ReopenLetters", &reopen_letters_request__descriptor, "Reopen",
                           "Reopened", "discarded"};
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
                   "Nothing is deleted: `dlo reopen` brings them back.",
    .examples = "dlo discard queue:telemetry reason:expired --note \"stale readings\"",
    .flags = change_flags,
    .traits = COMMAND_QUERY | COMMAND_NOTE | COMMAND_ASKS,
    .run = run_discard,
};

const Command reopen_command = {
    .name = "reopen",
    .operands = "QUERY",
    .summary = "Open discarded letters again",
    .examples = "dlo reopen cause:5f1c09e2a7b3d648 --yes",
    .flags = change_flags,
    .traits = COMMAND_QUERY | COMMAND_NOTE | COMMAND_ASKS,
    .run = run_reopen,
};
