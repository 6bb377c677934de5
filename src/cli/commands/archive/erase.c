/* cli/commands/triage/erase.c: `dlo erase`: count, ask, erase, and wait until the archive is
 * rewritten. */
#include "cli/commands/archive/client.h"
#include "cli/terminal/input.h"

#include <inttypes.h>

/* `sum` carries the cutoff in and out. */
static bool erase_pages(Cli *cli, bool dry_run, EraseLettersResponse *sum, Error *err)
{
    EraseLettersRequest request = ERASE_LETTERS_REQUEST__INIT;
    request.query = cli->query;
    request.note = flag_text_or(cli, "note", "");
    request.dry_run = dry_run;
    sum->stored_count = sum->archived_count = 0;
    do {
        EraseLettersResponse *page;
        request.cutoff = sum->cutoff;
        if (!archive_call(cli, "EraseLetters", &request, cli->arena, &page, err))
            return false;
        sum->stored_count += page->stored_count;
        sum->archived_count += page->archived_count;
        sum->replaying_count += page->replaying_count;
        sum->cutoff = page->cutoff;
        sum->run = page->run;
        request.page_token = page->next_page_token;
        output_status(cli->messages, "%s: %s so far", dry_run ? "Counting" : "Erasing",
                      text_count(cli->arena, sum->stored_count + sum->archived_count));
    } while (*request.page_token != '\0');
    output_clear_status(cli->messages);
    return true;
}

static const char *counts_text(Arena *arena, const EraseLettersResponse *sum)
{
    return arena_printf(arena, "%s in the store and %s in the archive",
                        text_plural(arena, sum->stored_count, "letter"),
                        text_count(arena, sum->archived_count));
}

/* With nothing to erase it still goes on, and so completes an erasure that failed earlier. */
static bool erase(Cli *cli, EraseLettersResponse *sum, Error *err)
{
    if (sum->stored_count + sum->archived_count > 0) {
        output_line(cli->messages, "Found %s: %s", counts_text(cli->arena, sum), cli->query);
        if (!input_confirm(cli, "Erase them? This cannot be undone.", err))
            return false;
    }
    return (erase_pages(cli, false, sum, err) && run_follow(cli, &sum->run, err)) ||
           error_wrap(err, "the erasure is not complete; run this again");
}

static bool run_erase(Cli *cli, Error *err)
{
    EraseLettersResponse sum = ERASE_LETTERS_RESPONSE__INIT;
    bool is_dry_run = flag_is_set(cli, "dry-run");
    if (!erase_pages(cli, true, &sum, err) || (!is_dry_run && !erase(cli, &sum, err)))
        return false;
    if (cli->json)
        output_line(cli->out,
                    "{\"count\":%" PRIu64 ",\"stored\":%" PRIu64 ",\"archived\":%" PRIu64
                    ",\"dryRun\":%s}",
                    sum.stored_count + sum.archived_count, sum.stored_count, sum.archived_count,
                    is_dry_run ? "true" : "false");
    else
        output_line(cli->out, "%s %s.", is_dry_run ? "Would erase" : "Erased",
                    counts_text(cli->arena, &sum));
    return sum.replaying_count == 0 ||
           error_set(err, ERROR_CONFLICT,
                     "a job is publishing some of the letters, or a compensation is posting them, "
                     "and those are not erased; run this again");
}

const Command erase_command = {
    .name = "erase",
    .operands = "QUERY",
    .summary = "Remove letters from the store and the archive for good",
    .description = "No restore or import brings them back. The audit log gets the counts and the\n"
                   "note, and the query without its values.",
    .examples = "dlo erase key.customer:4711 --note \"request 2026-118\"",
    .flags = (const Flag[]){{.name = "dry-run", .help = "Only count"}, {0}},
    .traits = COMMAND_QUERY | COMMAND_NOTE | COMMAND_ASKS,
    .run = run_erase,
};
