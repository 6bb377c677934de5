/* cli/commands/archive/archive.c: `dlo archive run`, `list` and `verify`. */
#include "cli/commands/archive/client.h"
#include "cli/terminal/input.h"
#include "cli/terminal/table.h"

static void show_preview(Output *out, Arena *arena, const RunArchiveResponse *preview)
{
    for (size_t i = 0; i < preview->n_due; i++)
        output_line(out, "Would archive %s of %s.",
                    text_plural(arena, preview->due[i]->letter_count, "letter"),
                    preview->due[i]->month);
    for (size_t i = 0; i < preview->n_expired; i++)
        output_line(out, "Would delete %s, with %s: it is past the retention.",
                    preview->expired[i]->month,
                    text_plural(arena, preview->expired[i]->letter_count, "letter"));
    if (preview->n_due + preview->n_expired == 0)
        output_line(out, "No letter is due.");
}

static bool read_run_request(Cli *cli, RunArchiveRequest *request, Error *err)
{
    const char *before = flag_text(cli, "before");
    int64_t before_us = 0;
    if (before && !moment_parse(before, clock_now_us(), &before_us, err))
        return error_wrap(err, "--before");
    request->before = before ? timestamp_new(cli->arena, MAX(before_us, 0)) : NULL;
    request->note = flag_text_or(cli, "note", "");
    return true;
}

static bool show_run(Cli *cli, const ArchiveRun *run, const RunArchiveResponse *plan)
{
    if (cli->json) {
        output_json(cli->out, run);
        return true;
    }
    output_line(cli->out, "Archived %s.", text_plural(cli->arena, run->moved, "letter"));
    for (size_t i = 0; i < plan->n_expired; i++)
        output_line(cli->out, "Deleted %s, which was past the retention.", plan->expired[i]->month);
    if (run->stayed > 0)
        output_warning(cli->messages,
                       "%s stayed in the store: they changed meanwhile, or wait for a schema from "
                       "a registry, or the server's log says why",
                       text_plural(cli->arena, run->stayed, "letter"));
    return true;
}

/* It only does early what the server would do anyway, so a script needs no --yes. */
static bool run_run(Cli *cli, Error *err)
{
    RunArchiveRequest request = RUN_ARCHIVE_REQUEST__INIT;
    RunArchiveResponse *plan;
    bool is_dry_run = flag_is_set(cli, "dry-run");
    request.dry_run = is_dry_run || (input_is_interactive() && !flag_is_set(cli, "yes"));
    if (!read_run_request(cli, &request, err) ||
        !archive_call(cli, "RunArchive", &request, cli->arena, &plan, err))
        return false;
    if (is_dry_run && cli->json)
        output_json(cli->out, plan);
    else if (request.dry_run)
        show_preview(is_dry_run ? cli->out : cli->messages, cli->arena, plan);
    if (is_dry_run)
        return true;
    request.dry_run = false;
    if (!plan->run && ((plan->n_due + plan->n_expired > 0 && !input_confirm(cli, "Go on?", err)) ||
                       !archive_call(cli, "RunArchive", &request, cli->arena, &plan, err)))
        return false;
    return run_follow(cli, &plan->run, err) && show_run(cli, plan->run, plan);
}

static bool run_list(Cli *cli, Error *err)
{
    static const Column columns[] = {{.title = "MONTH"},
                                     {.title = "LETTERS", .is_number = true},
                                     {.title = "FILES", .is_number = true},
                                     {.title = "SIZE", .is_number = true},
                                     {.title = "UPDATED"},
                                     {0}};
    ListArchivedMonthsRequest request = LIST_ARCHIVED_MONTHS_REQUEST__INIT;
    ListArchivedMonthsResponse *list;
    if (!archive_call(cli, "ListArchivedMonths", &request, cli->arena, &list, err))
        return false;
    g_autoptr(Table) table = table_new(cli->out, columns);
    for (size_t i = 0; i < list->n_months; i++) {
        const ArchivedMonth *month = list->months[i];
        g_autofree char *size = g_format_size_full(month->size, G_FORMAT_SIZE_IEC_UNITS);
        if (cli->json)
            output_json(cli->out, month);
        else if (list->without_counts)
            TABLE_ADD(table, month->month, "", "", "", "");
        else
            TABLE_ADD(table, month->month, text_count(cli->arena, month->letter_count),
                      text_count(cli->arena, month->file_count), size,
                      text_age(cli->arena, month->update_time, clock_now_us()));
    }
    table_flush(table);
    const ArchiveRun *run = list->last_run;
    if (list->without_counts && list->n_months > 0)
        output_line(cli->messages, "Files are shared between teams, so their counts are not shown. "
                                   "dlo causes --archive counts your letters.");
    if (!list->configured)
        output_warning(cli->messages, "the server's config has no archive");
    else if (list->n_months == 0 && !cli->json)
        output_line(cli->messages, "Nothing is archived yet.");
    if (run && run->state == RUN_STATE__RUN_STATE_FAILED)
        output_warning(cli->messages, "the last run failed: %s", run->error);
    if (run && !run->end_time)
        output_line(cli->messages, "A run is under way, and has moved %s of %s.",
                    text_count(cli->arena, run->moved),
                    text_plural(cli->arena, run->total, "letter"));
    return true;
}

static bool run_verify(Cli *cli, Error *err)
{
    Arena *arena = cli->arena;
    VerifyArchiveRequest request = VERIFY_ARCHIVE_REQUEST__INIT;
    VerifyArchiveResponse sum = VERIFY_ARCHIVE_RESPONSE__INIT;
    do {
        VerifyArchiveResponse *page;
        if (!archive_call(cli, "VerifyArchive", &request, arena, &page, err))
            return false;
        sum.file_count += page->file_count;
        sum.letter_count += page->letter_count;
        for (size_t i = 0; i < page->n_faults; i++)
            ARENA_APPEND(arena, sum.faults, sum.n_faults, page->faults[i]);
        request.page_token = page->next_page_token;
        output_status(cli->messages, "Verifying: %s", text_plural(arena, sum.file_count, "file"));
    } while (*request.page_token != '\0');
    output_clear_status(cli->messages);

    for (size_t i = 0; i < sum.n_faults && !cli->json; i++)
        output_line(cli->out, "%s", sum.faults[i]->problem);
    if (cli->json)
        output_json(cli->out, &sum);
    else if (sum.n_faults == 0)
        output_line(cli->out, "Verified %s in %s.", text_plural(arena, sum.letter_count, "letter"),
                    text_plural(arena, sum.file_count, "file"));
    return sum.n_faults == 0 ||
           error_set(err, ERROR_CORRUPT, "found fault with %s, the first being %s",
                     text_plural(arena, sum.n_faults, "file"), sum.faults[0]->file);
}

const Command archive_run_command = {
    .name = "archive run",
    .summary = "Move the handled letters of finished months to the archive",
    .description = "The server does the work, and goes on if this command is interrupted.",
    .examples = "dlo archive run --dry-run\n"
                "dlo archive run --before 2026-11-01",
    .flags =
        (const Flag[]){
            {.name = "before",
             .value = "DATE",
             .help = "Take letters received before DATE, whatever archive.after says"},
            {.name = "dry-run", .help = "Only say what is due"},
            {0},
        },
    .traits = COMMAND_NOTE | COMMAND_ASKS,
    .run = run_run,
};

const Command archive_list_command = {
    .name = "archive list",
    .summary = "List the archived months",
    .run = run_list,
};

const Command archive_verify_command = {
    .name = "archive verify",
    .summary = "Read every archived file and check it against its manifest",
    .description =
        "It names each file that is missing, cut, altered or ahead of the store, and then exits 1.",
    .run = run_verify,
};
