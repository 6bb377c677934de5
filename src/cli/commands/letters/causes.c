/* cli/commands/letters/causes.c: `dlo causes`, and triage on one cause. */
#include "cli/commands/letters/causes.h"

#include "base/clock.h"
#include "cli/commands/letters/listing.h"
#include "cli/terminal/progress.h"
#include "cli/terminal/table.h"

enum {
    WHAT_COLUMN = 5,
    LIMIT_MAX = 100000,
};

static const Column cause_columns[] = {
    {.title = "CAUSE"},
    {.title = "OPEN", .is_number = true},
    {.title = "TOTAL", .is_number = true},
    {.title = "LAST"},
    {.title = "ORIGIN", .shrinks = true},
    {.title = "WHAT", .shrinks = true},
    {0},
};

static void add_detail(Table *table, const char *text, Style style)
{
    TABLE_ADD(table, "", "", "", "", "", text);
    table_style(table, WHAT_COLUMN, style);
}

void causes_print(Cli *cli, Cause *const *causes, size_t count)
{
    Arena *arena = cli->arena;
    g_autoptr(Table) table = table_new(cli->out, cause_columns);
    for (size_t i = 0; i < count; i++) {
        const Cause *cause = causes[i];
        TABLE_ADD(table, cause->id, text_count(arena, cause->open_count),
                  text_count(arena, cause->total_count),
                  text_age(arena, cause->last_time, clock_now_us()),
                  origin_text(arena, cause->origin),
                  arena_printf(arena, "%s%s%s", cause->regressed ? "[regressed] " : "",
                               cause->muted ? "[muted] " : "", cause->title));
        table_style(table, WHAT_COLUMN,
                    cause->muted       ? STYLE_DIM
                    : cause->regressed ? STYLE_RED
                                       : STYLE_BOLD);
        if (*cause->pattern != '\0')
            add_detail(table, cause->pattern, cause->muted ? STYLE_DIM : STYLE_PLAIN);
        if (*cause->note != '\0')
            add_detail(table, arena_printf(arena, "note: %s", cause->note), STYLE_YELLOW);
    }
    table_flush(table);
}

static void print_splits(Cli *cli, const ListCausesResponse *all)
{
    Arena *arena = cli->arena;
    const Column columns[] = {
        {.title = "CAUSE"},
        {.title = text_line(arena, bytes_of_string(flag_text(cli, "by"))), .shrinks = true},
        {.title = "OPEN", .is_number = true},
        {.title = "TOTAL", .is_number = true},
        {.title = "WHAT", .shrinks = true},
        {0},
    };
    g_autoptr(Table) table = table_new(cli->out, columns);
    for (size_t i = 0, cause = 0; i < all->n_splits; i++) {
        const CauseSplit *split = all->splits[i];
        /* Splits come in the order of their causes. */
        while (cause + 1 < all->n_causes && !g_str_equal(all->causes[cause]->id, split->cause_id))
            cause++;
        TABLE_ADD(table, split->cause_id,
                  split->missing     ? "(missing)"
                  : split->undecoded ? "(undecoded)"
                                     : split->value,
                  text_count(arena, split->open_count), text_count(arena, split->total_count),
                  all->causes[cause]->title);
    }
    table_flush(table);
}

static bool read_order(Cli *cli, CauseOrder *out, Error *err)
{
    static const char *const names[] = {
        [CAUSE_ORDER__CAUSE_ORDER_UNSPECIFIED] = "most-open",
        [CAUSE_ORDER__CAUSE_ORDER_LAST_SEEN] = "last-seen",
        [CAUSE_ORDER__CAUSE_ORDER_NEWEST] = "newest",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_str_equal(flag_text_or(cli, "order", names[0]), names[i])) {
            *out = (CauseOrder)i;
            return true;
        }
    return error_set(err, ERROR_INVALID, "--order is most-open, last-seen or newest");
}

static bool fetch_causes(Cli *cli, Listing *listing, uint32_t limit, ListCausesResponse *all,
                         Error *err)
{
    Arena *arena = cli->arena;
    CauseOrder order = CAUSE_ORDER__CAUSE_ORDER_UNSPECIFIED;
    if (!read_order(cli, &order, err))
        return false;
    g_autoptr(Progress) progress = progress_start(cli, PROGRESS_READS, "Counting", 0);
    for (bool more = true; more;) {
        ListCausesRequest request = LIST_CAUSES_REQUEST__INIT;
        request.query = cli->query;
        request.by = flag_text_or(cli, "by", "");
        request.limit = limit;
        request.order = order;
        request.archive = flag_is_set(cli, "archive");
        request.page_size = listing_page_size(listing);
        request.page_token = listing->token;
        ListCausesResponse *page;
        if (!letters_call(cli, "ListCauses", &request, arena, &page, err))
            return progress_fail(progress, err, "run this again for the list");
        for (size_t i = 0; i < page->n_causes; i++)
            ARENA_APPEND(arena, all->causes, all->n_causes, page->causes[i]);
        for (size_t i = 0; i < page->n_splits; i++)
            ARENA_APPEND(arena, all->splits, all->n_splits, page->splits[i]);
        all->summary = page->summary;
        listing_add_months(cli, listing, page->archived_months, page->n_archived_months);
        more = listing_continue(cli, listing, page->next_page_token);
        if (page->summary) {
            progress_set_noun(progress, "cause");
            progress_set(progress, "Listing", all->n_causes, page->summary->listed_cause_count);
        } else {
            progress_set(progress, "Counting", page->counted_so_far, 0);
        }
    }
    /* An older server gives a cause in parts, and each would look like the whole. */
    return all->summary ||
           error_set(err, ERROR_UNIMPLEMENTED,
                     "the server is older than this dlo; upgrade it, or use its own dlo");
}

static void tell_what_is_left_out(Cli *cli, const CauseSummary *summary)
{
    Arena *arena = cli->arena;
    if (summary->left_out_count > 0)
        output_warning(
            cli->messages,
            "listed %s of %s%s causes; letters left out: %s (%s open). Narrow the query%s.",
            text_count(arena, summary->listed_cause_count),
            summary->has_more_causes ? "more than " : "", text_count(arena, summary->cause_count),
            text_count(arena, summary->left_out_count),
            text_count(arena, summary->left_out_open_count),
            summary->listed_cause_count < LIMIT_MAX ? ", or raise --limit" : "");
    if (summary->unsplit_count > 0)
        output_warning(
            cli->messages,
            "--by found more values than a list holds; letters left out: %s. Narrow the query.",
            text_count(arena, summary->unsplit_count));
}

static bool run_causes(Cli *cli, Error *err)
{
    const char *by = flag_text_or(cli, "by", "");
    ListCausesResponse *all = PROTO_NEW(cli->arena, list_causes_response);
    Listing listing = {.token = ""};
    uint64_t limit = 0;
    if (!flag_number(cli, "limit", LIMIT_MAX, &limit, err) ||
        !fetch_causes(cli, &listing, limit > 0 ? (uint32_t)limit : LIMIT_MAX, all, err))
        return false;
    if (cli->json && *by != '\0')
        for (size_t i = 0; i < all->n_splits; i++)
            output_json(cli->out, all->splits[i]);
    else if (cli->json)
        for (size_t i = 0; i < all->n_causes; i++)
            output_json(cli->out, all->causes[i]);
    else if (all->n_causes == 0)
        output_line(cli->messages, *cli->query ? "No letter matches: %s" : "No letters yet.%s",
                    cli->query);
    else if (*by != '\0')
        print_splits(cli, all);
    else
        causes_print(cli, all->causes, all->n_causes);
    if (!output_flush(cli->out, err))
        return false;
    tell_what_is_left_out(cli, all->summary);
    listing.unknown_count = all->summary->unknown_count;
    listing_finish(cli, &listing);
    return true;
}

const Command causes_command = {
    .name = "causes",
    .operands = "[QUERY]",
    .summary = "Group letters by the bug that made them",
    .description = "The cause with the most open letters comes first. One that had none and got\n"
                   "a new one is marked as regressed.",
    .examples = "dlo causes queue:payments since:1d\n"
                "dlo causes cause:5f1c09e2a7b3d648 --by header.tenant",
    .flags =
        (const Flag[]){
            {.name = "by",
             .value = "WHAT",
             .help = "Split by header.X, label.X, key.X, body./P, consumer or hour"},
            {.name = "limit",
             .value = "N",
             .help = "List at most N causes; default and at most 100000"},
            {.name = "order", .value = "WHICH", .help = "most-open (default), last-seen or newest"},
            {.name = "archive", .help = "Count archived letters too"},
            {0},
        },
    .traits = COMMAND_QUERY,
    .run = run_causes,
};

static bool update_cause(Cli *cli, UpdateCauseRequest *request, const char *done, Error *err)
{
    request->id = cli->operands.items[0];
    request->note = flag_text_or(cli, "note", "");
    UpdateCauseResponse *response;
    if (!letters_call(cli, "UpdateCause", request, cli->arena, &response, err))
        return false;
    if (cli->json && response->cause)
        output_json(cli->out, response->cause);
    else
        output_line(cli->out, "%s cause %s.", done, request->id);
    return true;
}

static bool run_note(Cli *cli, Error *err)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 1; i < cli->operands.count; i++)
        g_string_append_printf(text, "%s%s", i > 1 ? " " : "", cli->operands.items[i]);
    UpdateCauseRequest request = UPDATE_CAUSE_REQUEST__INIT;
    request.cause_note_value_case = UPDATE_CAUSE_REQUEST__CAUSE_NOTE_VALUE_CAUSE_NOTE;
    request.cause_note = cli->operands.count > 1 ? text->str : flag_text(cli, "note");
    if (!request.cause_note)
        return error_set(err, ERROR_INVALID, "TEXT is missing: dlo causes note ID TEXT");
    if (flag_is_set(cli, "replacing")) {
        request.previous_note_value_case = UPDATE_CAUSE_REQUEST__PREVIOUS_NOTE_VALUE_PREVIOUS_NOTE;
        request.previous_note = flag_text(cli, "replacing");
    }
    return update_cause(cli, &request,
                        *request.cause_note ? "Put the note on" : "Took the note off", err);
}

static bool run_muting(Cli *cli, Error *err)
{
    UpdateCauseRequest request = UPDATE_CAUSE_REQUEST__INIT;
    request.muted_value_case = UPDATE_CAUSE_REQUEST__MUTED_VALUE_MUTED;
    request.muted = g_str_equal(cli->command->name, "causes mute");
    return update_cause(cli, &request, request.muted ? "Muted" : "Unmuted", err);
}

const Command causes_note_command = {
    .name = "causes note",
    .operands = "ID [TEXT...]",
    .summary = "Put a note on a cause",
    .description = "Without TEXT, the text of --note is used. An empty text removes the note.",
    .examples = "dlo causes note 5f1c09e2a7b3d648 \"fixed in 2.4.2; replay after the deploy\"",
    .flags =
        (const Flag[]){
            {.name = "replacing", .value = "TEXT", .help = "Only if the note is still this one"},
            {0},
        },
    .traits = COMMAND_NOTE,
    .run = run_note,
};

const Command causes_mute_command = {
    .name = "causes mute",
    .operands = "ID",
    .summary = "Mark a cause as known; its letters are still kept",
    .examples = "dlo causes mute 5f1c09e2a7b3d648 --note \"test traffic\"",
    .traits = COMMAND_NOTE,
    .run = run_muting,
};

const Command causes_unmute_command = {
    .name = "causes unmute",
    .operands = "ID",
    .summary = "Take the mute off a cause",
    .examples = "dlo causes unmute 5f1c09e2a7b3d648",
    .traits = COMMAND_NOTE,
    .run = run_muting,
};
