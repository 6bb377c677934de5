/* cli/commands/archive/letters.c: `dlo archive search` and `dlo archive restore`. */
#include "cli/commands/archive/client.h"
#include "cli/commands/letters/search.h"
#include "cli/terminal/input.h"
#include "cli/terminal/progress.h"

#include <inttypes.h>

enum {
    DEFAULT_LIMIT = 50
};

static bool fetch_archived(Cli *cli, const SearchLettersRequest *wanted, Arena *arena,
                           SearchLettersResponse **out, Error *err)
{
    SearchArchiveRequest request = SEARCH_ARCHIVE_REQUEST__INIT;
    SearchArchiveResponse *page;
    request.query = wanted->query;
    request.page_size = wanted->page_size;
    request.page_token = wanted->page_token;
    if (!archive_call(cli, "SearchArchive", &request, arena, &page, err))
        return false;
    *out = PROTO_NEW(arena, search_letters_response);
    (*out)->letters = page->letters;
    (*out)->n_letters = page->n_letters;
    (*out)->unknown_count = page->unknown_count;
    (*out)->next_page_token = page->next_page_token;
    return true;
}

static bool count_archived(Cli *cli, Error *err)
{
    SearchLettersRequest request = SEARCH_LETTERS_REQUEST__INIT;
    Listing listing = {.token = ""};
    request.query = cli->query;
    request.page_size = listing_page_size(&listing);
    g_autoptr(Progress) progress = progress_start(cli, PROGRESS_READS, "Counting", 0);
    for (bool more = true; more;) {
        g_autoptr(Arena) arena = arena_new();
        SearchLettersResponse *page;
        request.page_token = listing.token;
        if (!fetch_archived(cli, &request, arena, &page, err))
            return progress_fail(progress, err,
                                 "more may match, so run this again for the whole count");
        listing.shown += page->n_letters;
        listing.unknown_count += page->unknown_count;
        more = listing_continue(cli, &listing, page->next_page_token);
        progress_add(progress, page->n_letters);
    }
    output_clear_status(cli->messages);
    output_line(cli->out, "%" PRIu64, listing.shown);
    if (listing.shown == 0)
        query_hint_at_ids(cli);
    listing_finish(cli, &listing);
    return true;
}

static bool run_search(Cli *cli, Error *err)
{
    Listing listing;
    if (flag_is_set(cli, "count"))
        return count_archived(cli, err);
    if (!listing_start(cli, DEFAULT_LIMIT, &listing, err) ||
        !letters_list(cli, &listing, fetch_archived, err))
        return false;
    listing_finish(cli, &listing);
    return true;
}

/* `expected` is 0 for a dry run. */
static bool restore_pages(Cli *cli, uint64_t expected, RestoreLettersResponse *sum, Error *err)
{
    RestoreLettersRequest request = RESTORE_LETTERS_REQUEST__INIT;
    request.query = cli->query;
    request.note = flag_text_or(cli, "note", "");
    request.dry_run = expected == 0;
    sum->restored_count = sum->unknown_count = 0;
    g_autoptr(Progress) progress =
        request.dry_run ? progress_start(cli, PROGRESS_READS, "Counting", 0)
                        : progress_start(cli, PROGRESS_CHANGES, "Restoring", expected);
    do {
        RestoreLettersResponse *page;
        if (!archive_call(cli, "RestoreLetters", &request, cli->arena, &page, err))
            return progress_fail(progress, err, "%s",
                                 request.dry_run
                                     ? "they were only counted, so run this again to start over"
                                     : "run this again for the rest");
        sum->restored_count += page->restored_count;
        sum->unknown_count += page->unknown_count;
        sum->present_count += page->present_count;
        request.page_token = page->next_page_token;
        progress_add(progress, page->restored_count);
    } while (*request.page_token != '\0');
    return true;
}

static bool run_restore(Cli *cli, Error *err)
{
    Arena *arena = cli->arena;
    RestoreLettersResponse sum = RESTORE_LETTERS_RESPONSE__INIT;
    if (!restore_pages(cli, 0, &sum, err))
        return false;
    bool is_dry_run = flag_is_set(cli, "dry-run");
    if (sum.restored_count > 0 && !is_dry_run) {
        const char *letters = text_plural(arena, sum.restored_count, "archived letter");
        output_line(cli->messages, "Found %s: %s", letters, cli->query);
        if (!input_confirm(cli, arena_printf(arena, "Restore %s?", letters), err))
            return false;
        if (!restore_pages(cli, sum.restored_count, &sum, err))
            return false;
    }
    if (cli->json)
        output_line(cli->out, "{\"restored\":%" PRIu64 ",\"present\":%" PRIu64 ",\"dryRun\":%s}",
                    sum.restored_count, sum.present_count, is_dry_run ? "true" : "false");
    else
        output_line(cli->out, "%s %s%s.", is_dry_run ? "Would restore" : "Restored",
                    text_plural(arena, sum.restored_count, "letter"),
                    sum.present_count == 0 ? ""
                                           : arena_printf(arena, "; the store already had %s",
                                                          text_count(arena, sum.present_count)));
    listing_finish(cli, &(Listing){.unknown_count = sum.unknown_count});
    return true;
}

const Command archive_search_command = {
    .name = "archive search",
    .operands = "[QUERY]",
    .summary = "List archived letters, oldest first",
    .description = "Times, origins, causes, ids and business keys let it skip files.",
    .examples = "dlo archive search key.order:7\n"
                "dlo archive search queue:payments since:2026-03-01 until:2026-04-01 --json",
    .flags =
        (const Flag[]){
            {.name = "limit", .value = "N", .help = "List at most N; default 50, and 0 is all"},
            {.name = "count", .help = "Print only how many match"},
            {0},
        },
    .traits = COMMAND_QUERY,
    .run = run_search,
};

const Command archive_restore_command = {
    .name = "archive restore",
    .operands = "QUERY",
    .summary = "Copy archived letters back into the store",
    .description = "They come back in the state they had, with their timelines. A letter that the\n"
                   "store has already is left as it is.",
    .examples = "dlo archive restore key.order:7 --note \"disputed by the customer\"",
    .flags = (const Flag[]){{.name = "dry-run", .help = "Only count"}, {0}},
    .traits = COMMAND_QUERY | COMMAND_NOTE | COMMAND_ASKS,
    .run = run_restore,
};
