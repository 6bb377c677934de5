/* cli/commands/letters/search.c: `dlo search`. */
#include "cli/commands/letters/search.h"

#include "cli/terminal/progress.h"
#include "cli/terminal/table.h"

#include <inttypes.h>

enum {
    DEFAULT_LIMIT = 50,
    STATE_COLUMN = 2,
    /* On a narrower terminal the failure gets a line of its own. */
    ONE_LINE_WIDTH_MIN = 130,
};

static void add_row(Table *table, Arena *arena, const Letter *letter, bool is_narrow)
{
    const char *failure = failure_text(arena, letter->failure);
    const Timestamp *failed = letter->failure ? letter->failure->time : NULL;
    TABLE_ADD(
        table, letter->id, text_age(arena, failed ? failed : letter->receive_time, clock_now_us()),
        state_text(arena, letter), origin_text(arena, letter->origin), is_narrow ? "" : failure);
    if (is_narrow)
        table_add_detail(table, failure);
    table_style(table, STATE_COLUMN, state_style(letter->state));
}

static bool fetch_stored(Cli *cli, const SearchLettersRequest *request, Arena *arena,
                         SearchLettersResponse **page, Error *err)
{
    return letters_call(cli, "SearchLetters", request, arena, page, err);
}

bool letters_list(Cli *cli, Listing *listing, FetchLetters *fetch, Error *err)
{
    bool is_narrow = cli->out->width > 0 && cli->out->width < ONE_LINE_WIDTH_MIN;
    const Column columns[] = {
        {.title = "ID"},
        {.title = "FAILED"},
        {.title = "STATE"},
        {.title = "ORIGIN", .shrinks = true},
        {.title = is_narrow ? "" : "FAILURE", .shrinks = true},
        {0},
    };
    g_autoptr(Table) table = table_new(cli->out, columns);
    for (bool more = true; more;) {
        g_autoptr(Arena) arena = arena_new();
        SearchLettersRequest request = SEARCH_LETTERS_REQUEST__INIT;
        request.query = cli->query;
        request.page_size = listing_page_size(listing);
        request.page_token = listing->token;
        SearchLettersResponse *page;
        if (!fetch(cli, &request, arena, &page, err))
            return false;
        output_clear_status(cli->messages);
        for (size_t i = 0; i < page->n_letters && listing_admit(listing); i++) {
            if (cli->json)
                output_json(cli->out, page->letters[i]);
            else
                add_row(table, arena, page->letters[i], is_narrow);
        }
        table_flush(table);
        if (!output_flush(cli->out, err))
            return false;
        listing_add_months(cli, listing, page->archived_months, page->n_archived_months);
        listing->unknown_count += page->unknown_count;
        listing->has_more_unknown |= page->has_more_unknown;
        more = listing_continue(cli, listing, page->next_page_token);
        if (more && page->n_letters == 0)
            output_status(cli->messages, "Searching: %s so far", text_count(arena, listing->shown));
    }
    if (listing->shown == 0 && !cli->json)
        output_line(cli->messages, *cli->query ? "No letter matches: %s" : "No letters yet.%s",
                    cli->query);
    if (listing->shown == 0)
        query_hint_at_ids(cli);
    return true;
}

static bool count_letters(Cli *cli, Listing *listing, Error *err)
{
    g_autoptr(Progress) progress = progress_start(cli, PROGRESS_READS, "Counting", 0);
    uint64_t count = 0;
    for (bool more = true; more;) {
        g_autoptr(Arena) arena = arena_new();
        CountLettersRequest request = COUNT_LETTERS_REQUEST__INIT;
        request.query = cli->query;
        request.page_token = listing->token;
        CountLettersResponse *page;
        if (!letters_call(cli, "CountLetters", &request, arena, &page, err))
            return progress_fail(progress, err,
                                 "more may match, so run this again for the whole count");
        count += page->count;
        listing_add_months(cli, listing, page->archived_months, page->n_archived_months);
        listing->unknown_count += page->unknown_count;
        more = listing_continue(cli, listing, page->next_page_token);
        progress_add(progress, page->count);
    }
    output_clear_status(cli->messages);
    output_line(cli->out, "%" PRIu64, count);
    if (count == 0)
        query_hint_at_ids(cli);
    return true;
}

static bool run_search(Cli *cli, Error *err)
{
    Listing listing;
    if (!listing_start(cli, DEFAULT_LIMIT, &listing, err) ||
        !(flag_is_set(cli, "count") ? count_letters(cli, &listing, err)
                                    : letters_list(cli, &listing, fetch_stored, err)))
        return false;
    listing_finish(cli, &listing);
    return true;
}

const Command search_command = {
    .name = "search",
    .operands = "[QUERY]",
    .summary = "List letters, newest first",
    .description = "Letters in every state are listed, unless the query names one.",
    .examples = "dlo search queue:payments since:2h \"connection refused\"\n"
                "dlo search key.order:7 --json\n"
                "dlo search -state:discarded --count",
    .flags =
        (const Flag[]){
            {.name = "limit", .value = "N", .help = "List at most N; default 50, and 0 is all"},
            {.name = "count", .help = "Print only how many match"},
            {0},
        },
    .traits = COMMAND_QUERY,
    .run = run_search,
};
