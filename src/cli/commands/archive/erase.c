/* cli/commands/archive/erase.c: `dlo erase`: count, ask, erase, wait for the run, and give a
 * receipt. */
#include "cli/commands/archive/client.h"
#include "cli/commands/letters/listing.h"
#include "cli/commands/replay/job_follow.h"
#include "cli/terminal/input.h"
#include "cli/terminal/progress.h"
#include "protobuf/json.h"
#include "json/encode.h"

#include <inttypes.h>

typedef struct {
    bool is_dry_run;
    const char *cutoff;
    uint64_t stored;
    uint64_t archived;
    uint64_t replaying;
    uint64_t unknown;
    ArchiveRun *run;
    bool is_resumed;        /* Only the run is known, and neither the counts nor the query. */
    ErasureReceipt receipt; /* The run's, with all else that is left. */
    bool needs_approval;    /* As a count foresees. */
    Job *job;               /* In place of the run: it awaits approval. */
} Outcome;

static void add_left(Cli *cli, ErasureReceipt *receipt, const char *kind, const char *name,
                     const char *problem)
{
    for (size_t i = 0; i < receipt->n_left; i++)
        if (g_str_equal(receipt->left[i]->name, name) && g_str_equal(receipt->left[i]->kind, kind))
            return;
    ErasureLeft *left = PROTO_NEW(cli->arena, erasure_left);
    left->kind = kind;
    left->name = name;
    left->problem = problem;
    ARENA_APPEND(cli->arena, receipt->left, receipt->n_left, left);
}

static void add_all_left(Cli *cli, ErasureReceipt *receipt, ErasureLeft *const *left, size_t count)
{
    for (size_t i = 0; i < count; i++)
        add_left(cli, receipt, left[i]->kind, left[i]->name, left[i]->problem);
}

static bool call_pages(Cli *cli, Outcome *outcome, uint64_t total, Error *err)
{
    bool counts = outcome->is_dry_run;
    g_autoptr(Progress) progress = progress_start(cli, counts ? PROGRESS_READS : PROGRESS_CHANGES,
                                                  counts ? "Counting" : "Erasing", total);
    EraseLettersRequest request = ERASE_LETTERS_REQUEST__INIT;
    request.query = cli->query;
    request.note = flag_text_or(cli, "note", "");
    request.dry_run = counts;
    request.may_wait = true;
    do {
        EraseLettersResponse *page;
        request.cutoff = outcome->cutoff;
        if (!archive_call(cli, "EraseLetters", &request, cli->arena, &page, err))
            return progress_fail(progress, err,
                                 counts ? "nothing was erased"
                                        : "the erasure is not complete until you run this again");
        outcome->stored += page->stored_count;
        outcome->archived += page->archived_count;
        outcome->replaying += page->replaying_count;
        outcome->unknown += page->unknown_count;
        outcome->cutoff = page->cutoff;
        outcome->run = page->run;
        outcome->job = page->job;
        outcome->needs_approval =
            page->allowance_value_case && outcome->stored + outcome->archived > page->allowance;
        add_all_left(cli, &outcome->receipt, page->left, page->n_left);
        request.page_token = page->next_page_token;
        progress_add(progress, page->stored_count + page->archived_count);
    } while (*request.page_token != '\0');
    if (outcome->unknown > 0)
        add_left(cli, &outcome->receipt, "undecoded", "",
                 unknown_text(cli->arena, outcome->unknown));
    return true;
}

static const char *counts_text(Arena *arena, const Outcome *outcome)
{
    return arena_printf(arena, "%s in the store and %s in the archive",
                        text_plural(arena, outcome->stored, "letter"),
                        text_count(arena, outcome->archived));
}

static const char *line_of(Cli *cli, const char *text)
{
    return text_line(cli->arena, bytes_of_string(text));
}

static void warn_of_approval(Cli *cli, const Outcome *counted)
{
    if (counted->needs_approval)
        output_warning(cli->messages, "it will wait for another admin's approval");
}

/* A run that failed still gives a receipt. */
static bool follow(Cli *cli, Outcome *outcome, Error *err)
{
    ErasureReceipt *receipt = &outcome->receipt;
    bool is_done = run_follow(cli, &outcome->run, err);
    if (!outcome->run->end_time)
        return error_set(
            err, err->code,
            "%s\n%sThe server is still clearing files and notes. For the rest of the "
            "receipt: dlo erase --receipt %s",
            arena_strdup(cli->arena, err->message),
            outcome->is_resumed
                ? ""
                : arena_printf(cli->arena, "Erased %s. %s", counts_text(cli->arena, outcome),
                               outcome->replaying > 0
                                   ? "Some are being sent and were left, so run this again. "
                                   : ""),
            outcome->run->id);
    const ErasureReceipt *of_run = outcome->run->erasure;
    if (of_run) {
        ErasureReceipt of_pages = *receipt;
        *receipt = *of_run;
        receipt->left = of_pages.left;
        receipt->n_left = of_pages.n_left;
        add_all_left(cli, receipt, of_run->left, of_run->n_left);
    }
    if (!is_done && receipt->n_left == 0)
        add_left(cli, receipt, "archive", "", outcome->run->error);
    if (outcome->replaying > 0)
        add_left(cli, receipt, "letter", "",
                 arena_printf(cli->arena, "%s that a job is publishing, or a compensation posting",
                              text_plural(cli->arena, outcome->replaying, "letter")));
    return true;
}

/* With nothing to erase it still goes on, and so completes an erasure that failed earlier. Counting
 * reads every letter, so it is done only for a question. */
static bool erase(Cli *cli, Outcome *outcome, Error *err)
{
    Outcome found = {true, "", .receipt = ERASURE_RECEIPT__INIT};
    if (!flag_is_set(cli, "yes") && !call_pages(cli, &found, 0, err))
        return false;
    if (found.stored + found.archived > 0) {
        output_line(cli->messages, "Found %s: %s", counts_text(cli->arena, &found),
                    line_of(cli, cli->query));
        warn_of_approval(cli, &found);
        if (!input_confirm(cli, "Erase them? This cannot be undone.", err))
            return false;
    }
    outcome->cutoff = found.cutoff;
    return call_pages(cli, outcome, found.stored + found.archived, err) &&
           (outcome->job || follow(cli, outcome, err));
}

static bool resume(Cli *cli, Outcome *outcome, Error *err)
{
    GetArchiveRunRequest request = GET_ARCHIVE_RUN_REQUEST__INIT;
    GetArchiveRunResponse *response;
    request.id = flag_text_or(cli, "receipt", "");
    if (*request.id == '\0' || *cli->query != '\0' || outcome->is_dry_run)
        return error_set(err, ERROR_INVALID,
                         "--receipt takes the id of a run, and no query or --dry-run");
    if (!archive_call(cli, "GetArchiveRun", &request, cli->arena, &response, err))
        return false;
    outcome->run = response->run;
    if (!outcome->run)
        return error_set(err, ERROR_NOT_FOUND, "there is no archive run %s", request.id);
    if (!follow(cli, outcome, err))
        return false;
    return outcome->run->erasure || outcome->receipt.n_left > 0 ||
           error_set(err, ERROR_NOT_FOUND, "run %s was not for an erasure", request.id);
}

static void show_json(Cli *cli, const Outcome *outcome)
{
    g_autoptr(GString) query = g_string_new(NULL);
    json_append_string(query, bytes_of_string(cli->query));
    Bytes receipt = proto_json_format(cli->arena, &outcome->receipt, PROTO_JSON_CLI);
    if (outcome->is_resumed) {
        output_line(cli->out, "{\"complete\":%s,%s",
                    outcome->receipt.n_left == 0 ? "true" : "false",
                    (const char *)receipt.data + 1);
        return;
    }
    output_line(cli->out,
                "{\"count\":%" PRIu64 ",\"stored\":%" PRIu64 ",\"archived\":%" PRIu64
                ",\"unknown\":%" PRIu64 ",\"dryRun\":%s,\"query\":%s,\"complete\":%s,%s",
                outcome->stored + outcome->archived, outcome->stored, outcome->archived,
                outcome->unknown, outcome->is_dry_run ? "true" : "false", query->str,
                outcome->receipt.n_left == 0 ? "true" : "false", (const char *)receipt.data + 1);
}

static void show_job(Cli *cli, const ErasureJob *job)
{
    const char *actor = line_of(cli, job->actor);
    if (job->cancelled)
        output_line(cli->out, "Cancelled %s's plan %s, whose repair held erased data.", actor,
                    job->id);
    else
        output_line(cli->out, "%s's job %s will skip %s.", actor, job->id,
                    text_plural(cli->arena, job->erased_count, "erased letter"));
}

static void show_receipt(Cli *cli, const Outcome *outcome)
{
    const ErasureReceipt *receipt = &outcome->receipt;
    if (!outcome->is_resumed)
        output_line(cli->out, "%s %s.", outcome->is_dry_run ? "Would erase" : "Erased",
                    counts_text(cli->arena, outcome));
    if (!outcome->is_resumed && !outcome->is_dry_run)
        output_line(cli->out, "Query: %s", line_of(cli, cli->query));
    if (!outcome->is_dry_run)
        output_line(cli->out, "Archive files rewritten: %s",
                    text_count(cli->arena, receipt->rewritten_file_count));
    for (size_t i = 0; i < receipt->n_cleared; i++)
        output_line(cli->out, "%s  %s: %s", i == 0 ? "Also cleared:\n" : "",
                    receipt->cleared[i]->place, text_count(cli->arena, receipt->cleared[i]->count));
    for (size_t i = 0; i < receipt->n_jobs; i++)
        show_job(cli, receipt->jobs[i]);
    for (size_t i = 0; i < receipt->n_out_of_reach; i++)
        output_line(cli->out, "%s  %s", i == 0 ? "dlo cannot reach:\n" : "",
                    receipt->out_of_reach[i]);
    for (size_t i = 0; i < receipt->n_left; i++)
        output_line(cli->out, "%s  %s", i == 0 ? "Left:\n" : "",
                    line_of(cli, receipt->left[i]->problem));
}

static bool show_waiting(Cli *cli, const Outcome *outcome, Error *err)
{
    for (size_t i = 0; i < outcome->receipt.n_left; i++)
        output_warning(cli->messages, "left out: %s",
                       line_of(cli, outcome->receipt.left[i]->problem));
    return job_conclude(cli, outcome->job, err);
}

static bool run_erase(Cli *cli, Error *err)
{
    Outcome outcome = {flag_is_set(cli, "dry-run"), "", .receipt = ERASURE_RECEIPT__INIT};
    outcome.is_resumed = flag_text_or(cli, "receipt", NULL) != NULL;
    if (outcome.is_resumed   ? !resume(cli, &outcome, err)
        : outcome.is_dry_run ? !call_pages(cli, &outcome, 0, err)
                             : !erase(cli, &outcome, err))
        return false;
    if (outcome.job)
        return show_waiting(cli, &outcome, err);
    (cli->json ? show_json : show_receipt)(cli, &outcome);
    if (!output_flush(cli->out, err))
        return false;
    warn_of_approval(cli, &outcome);
    const ErasureReceipt *receipt = &outcome.receipt;
    if (!outcome.is_resumed &&
        outcome.stored + outcome.archived + outcome.replaying + outcome.unknown == 0) {
        output_warning(cli->messages, "no letter matches the query: %s", line_of(cli, cli->query));
        output_line(cli->messages,
                    "That is as it should be if you have run this before, even if you "
                    "interrupted it: `dlo audit --action erase` shows how many letters went then.");
    }
    if (receipt->n_left == 0)
        return true;
    return error_set(
        err, ERROR_CONFLICT, "the %s is not complete: %s%s\nRun this again once that has changed.",
        outcome.is_dry_run ? "count" : "erasure", receipt->left[0]->problem,
        receipt->n_left > 1 ? arena_printf(cli->arena, ", and %zu more", receipt->n_left - 1) : "");
}

const Command erase_command = {
    .name = "erase",
    .operands = "[QUERY]",
    .summary = "Remove letters from the store and the archive for good",
    .description =
        "No restore or import brings them back, and their values go from notes and\n"
        "recorded queries too. It prints a receipt. If that names anything as left, the\n"
        "exit status is 1. The audit log gets the counts, the note, and the query without\n"
        "its values. An erasure that awaits approval prints its job, and exits 3.",
    .examples = "dlo erase key.customer:4711 --note \"request 2026-118\"",
    .flags =
        (const Flag[]){
            {.name = "dry-run", .help = "Only count"},
            {.name = "receipt",
             .value = "RUN",
             .help = "Wait for an erasure that you interrupted, and print the rest of its receipt"},
            {0}},
    .traits = COMMAND_QUERY | COMMAND_NOTE | COMMAND_ASKS,
    .run = run_erase,
};
