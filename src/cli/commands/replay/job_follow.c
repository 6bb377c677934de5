/* cli/commands/replay/job_follow.c: a job as text, and polling it to draw its progress. */
#include "cli/commands/replay/job_follow.h"

#include "cli/client/client.h"
#include "cli/commands/replay/approval_view.h"
#include "cli/commands/replay/balance_view.h"
#include "cli/commands/replay/plan_view.h"
#include "cli/terminal/interrupt.h"
#include "cli/terminal/table.h"

#include <math.h>

enum {
    FAILURES_IN_BRIEF = 10,
    FAILURES_PER_PAGE = 1000,
    TARGETS_SHOWN_MAX = 5,
};

const char *job_state_word(Arena *arena, const Job *job)
{
    if (job->state == JOB_STATE__JOB_STATE_RUNNING && g_str_has_prefix(job->detail, "scheduled"))
        return "scheduled";
    if (job->state == JOB_STATE__JOB_STATE_AWAITING_APPROVAL)
        return "awaiting approval";
    return proto_enum_word(arena, &job_state__descriptor, (int)job->state);
}

uint64_t job_troubles(const Job *job)
{
    return job->failed + job->in_doubt + job->unrepaired + job->held_back;
}

Style job_state_style(const Job *job)
{
    if (job->state == JOB_STATE__JOB_STATE_PAUSED ||
        job->state == JOB_STATE__JOB_STATE_AWAITING_APPROVAL)
        return STYLE_YELLOW;
    if (job_troubles(job) > 0 || job->pause_reason)
        return STYLE_RED;
    return job->state == JOB_STATE__JOB_STATE_DONE ? STYLE_GREEN : STYLE_PLAIN;
}

bool job_failures_print(Cli *cli, const char *id, uint64_t limit, Error *err)
{
    static const Column columns[] = {
        {.title = "LETTER"}, {.title = "OUTCOME"}, {.title = "REASON"}, {0}};
    g_autoptr(Table) table = table_new(cli->out, columns);
    ListJobFailuresRequest request = LIST_JOB_FAILURES_REQUEST__INIT;
    request.id = id;
    do {
        g_autoptr(Arena) arena = arena_new();
        ListJobFailuresResponse *page = NULL;
        request.page_size = (int32_t)MIN(limit, FAILURES_PER_PAGE);
        if (!client_call(cli, &replay_service__descriptor, "ListJobFailures", &request, arena,
                         &page, err))
            return false;
        for (size_t i = 0; i < page->n_failures; i++) {
            const JobFailure *failure = page->failures[i];
            const char *kind =
                proto_enum_word(arena, &failure_kind__descriptor, (int)failure->kind);
            if (cli->json)
                output_json(cli->out, failure);
            else
                TABLE_ADD(table, failure->letter_id,
                          g_strdelimit(arena_strdup(arena, kind), "_", ' '), failure->reason);
        }
        if (!cli->json && page->n_failures > 0)
            table_flush(table);
        if (!output_flush(cli->out, err))
            return false;
        limit -= MIN(limit, page->n_failures);
        request.page_token = arena_strdup(cli->arena, page->next_page_token);
    } while (*request.page_token && limit > 0);
    return true;
}

static void add_text(Table *table, const char *name, const char *text)
{
    if (*text)
        TABLE_ADD(table, name, text);
}

static void add_count(Table *table, Arena *arena, const char *name, uint64_t count,
                      const char *meaning)
{
    if (count > 0)
        TABLE_ADD(table, name, arena_printf(arena, "%s%s", text_count(arena, count), meaning));
}

static void add_counts(Table *table, Arena *arena, const Job *job)
{
    TABLE_ADD(table, job->erasure ? "Erased" : "Published",
              arena_printf(arena, "%s of %s", text_count(arena, job->published),
                           text_count(arena, job->total)));
    add_count(table, arena, "Pending", job->pending, "");
    add_count(table, arena, "Failed", job->failed, "");
    add_count(table, arena, "Skipped", job->skipped,
              job->unrepaired ? arena_printf(arena, ", of which %s could not be repaired",
                                             text_count(arena, job->unrepaired))
                              : "");
    add_count(table, arena, "Held back", job->held_back, " of the skipped, to keep the order");
    add_count(table, arena, "Left out", job->held_back_by_plan, " more, which the plan held back");
    add_count(table, arena, "Cancelled", job->cancelled, "");
    add_count(table, arena, "In doubt", job->in_doubt, ", which the broker may or may not have");
    add_count(table, arena, "Resent", job->resent, ", which may have been delivered twice");
    add_count(table, arena, "Died again", job->died_again, "");
}

static void print_facts(Cli *cli, const Job *job)
{
    static const Column columns[] = {{.title = ""}, {.title = ""}, {0}};
    Arena *arena = cli->arena;
    g_autoptr(Table) table = table_new(cli->out, columns);
    TABLE_ADD(table, "Job", job->id);
    TABLE_ADD(table, "State", job_state_word(arena, job));
    table_style(table, 1, job_state_style(job));
    add_text(table, "Why", job->detail);
    add_text(table, "Kind",
             job->copy      ? "a copy: the letters stay as they are"
             : job->erasure ? "an erasure: the letters go for good"
                            : "");
    add_text(table, "Query", job->query);
    for (size_t i = 0; i < MIN(job->n_targets, TARGETS_SHOWN_MAX); i++)
        TABLE_ADD(table,
                  i > 0                   ? ""
                  : job->return_to_source ? "Returns to"
                  : job->copy             ? "Copies to"
                                          : "To",
                  arena_printf(arena, "%s on %s", job->targets[i]->queue, job->targets[i]->broker));
    if (job->n_targets > TARGETS_SHOWN_MAX)
        TABLE_ADD(table, "",
                  arena_printf(arena, "and %zu more", job->n_targets - TARGETS_SHOWN_MAX));
    for (size_t i = 0; i < MIN(job->n_redirects, TARGETS_SHOWN_MAX); i++)
        TABLE_ADD(table, i > 0 ? "" : "Redirects",
                  arena_printf(arena, "%s to %s", job->redirects[i]->match, job->redirects[i]->to));
    add_text(table, "Order", order_describe(arena, job->order_by, job->per));
    add_text(table, "Repair", job->repair);
    add_text(table, "Pace", job->erasure ? "" : pace_describe(arena, job->pace));
    add_text(table, "By", job->actor);
    add_text(table, "Note", job->note);
    approval_add_rows(table, arena, job);
    add_text(table, "Start", text_time(arena, job->start_time));
    add_text(table, "End", text_time(arena, job->end_time));
    add_text(table, "Expires", text_time(arena, job->expire_time));
    add_counts(table, arena, job);
    if (*job->erasure_run_id)
        TABLE_ADD(table, "Receipt",
                  arena_printf(arena, "dlo erase --receipt %s", job->erasure_run_id));
    table_flush(table);
}

static bool print_troubles(Cli *cli, const Job *job, Error *err)
{
    uint64_t failures = job_troubles(job) + job->held_back_by_plan;
    uint64_t shown = g_str_equal(cli->command->name, "jobs show") ? UINT64_MAX : FAILURES_IN_BRIEF;
    if (failures == 0)
        return true;
    output_newline(cli->out);
    if (!job_failures_print(cli, job->id, shown, err))
        return false;
    if (failures > shown)
        output_line(cli->out, "and %s more: dlo jobs show %s",
                    text_count(cli->arena, failures - shown), job->id);
    return true;
}

bool job_print(Cli *cli, const Job *job, Error *err)
{
    if (cli->json) {
        output_json(cli->out, job);
        return true;
    }
    if (g_str_equal(cli->command->name, "replay"))
        output_newline(cli->out);
    print_facts(cli, job);
    if (!print_troubles(cli, job, err))
        return false;
    /* Last, or a long list would push it off the screen. */
    if (job->balance) {
        output_newline(cli->out);
        balance_print(cli, job->balance);
    }
    return true;
}

#define POLL_US (200 * MILLISECOND_US)
/* The job outlives a restart of the server, and so does following it. */
#define OUTAGE_PATIENCE_US MINUTE_US
#define RATE_MEMORY_S 3.0

enum {
    EXIT_UNFINISHED = 3,
};

typedef struct {
    uint64_t pending;
    int64_t seen_us;
    /* Both fade with time, so that their ratio is the recent rate. */
    double letters;
    double seconds;
} JobRate;

bool job_fetch(Cli *cli, const char *id, Arena *arena, Job **out, Error *err)
{
    GetJobRequest request = GET_JOB_REQUEST__INIT;
    request.id = id;
    GetJobResponse *response = NULL;
    if (!client_call(cli, &replay_service__descriptor, "GetJob", &request, arena, &response, err))
        return false;
    *out = response->job;
    return true;
}

static void show_progress(Cli *cli, JobRate *progress, const Job *job, Arena *arena)
{
    int64_t now_us = clock_steady_us();
    double elapsed_s = (double)(now_us - progress->seen_us) / (double)SECOND_US;
    double fading = exp(-elapsed_s / RATE_MEMORY_S);
    progress->letters = progress->letters * fading + (double)(progress->pending - job->pending);
    progress->seconds = progress->seconds * fading + elapsed_s;
    progress->pending = job->pending;
    progress->seen_us = now_us;

    double rate = progress->letters / progress->seconds;
    const char *detail = text_line(arena, bytes_of_string(job->detail));
    if (!*detail && rate >= 0.01) {
        int64_t left_us = (int64_t)ceil((double)job->pending / rate) * SECOND_US;
        detail = arena_printf(arena, "%.*f/s, %s left", rate < 10, rate,
                              duration_format(arena, left_us));
    }
    if (job->died_again > 0)
        detail =
            arena_printf(arena, "%s died again; %s", text_count(arena, job->died_again), detail);
    output_progress(cli->messages, job->total - job->pending, job->total, detail);
}

/* A job that was just paused or cancelled may still be recording the letters in flight. */
static bool is_at_rest(const Job *job, const Job *before)
{
    if (job->state == JOB_STATE__JOB_STATE_PAUSED)
        return before->state == job->state && before->pending == job->pending;
    return job->end_time != NULL;
}

static bool passes(const Error *err)
{
    return err->code == ERROR_UNAVAILABLE || err->code == ERROR_IN_DOUBT;
}

bool job_conclude(Cli *cli, const Job *job, Error *err)
{
    output_clear_status(cli->messages);
    if (!job_print(cli, job, err) || !output_flush(cli->out, err))
        return false;
    if (job->state == JOB_STATE__JOB_STATE_AWAITING_APPROVAL) {
        approval_tell_waiting(cli, job);
        cli->exit_status = interrupt_count() > 0 ? EXIT_INTERRUPTED : EXIT_UNFINISHED;
    } else if (job->state == JOB_STATE__JOB_STATE_RUNNING) {
        output_line(cli->messages,
                    "Detached: the job goes on.\nTo follow it: dlo jobs wait %s\n"
                    "To cancel it: dlo jobs cancel %s",
                    job->id, job->id);
        cli->exit_status = EXIT_INTERRUPTED;
    } else if (job->state != JOB_STATE__JOB_STATE_DONE || job->pause_reason ||
               job_troubles(job) > 0) {
        cli->exit_status = EXIT_UNFINISHED;
    }
    if (job->state == JOB_STATE__JOB_STATE_PAUSED)
        output_line(cli->messages,
                    "Paused: %s.\nTo go on: dlo jobs resume %s\nTo give up: dlo jobs cancel %s",
                    text_line(cli->arena, bytes_of_string(job->detail)), job->id, job->id);
    return true;
}

bool job_follow(Cli *cli, const Job *job, Error *err)
{
    interrupt_catch(true);
    const char *id = job->id;
    g_autoptr(Arena) kept = NULL;
    JobRate progress = {.pending = job->pending, .seen_us = clock_steady_us()};
    for (bool at_rest = job->end_time != NULL; !at_rest && interrupt_count() == 0;) {
        g_usleep(POLL_US);
        g_autoptr(Arena) arena = arena_new();
        Job *now = NULL;
        if (!job_fetch(cli, id, arena, &now, err)) {
            if (!passes(err) || clock_steady_us() - progress.seen_us > OUTAGE_PATIENCE_US)
                return error_wrap(err, "lost sight of job %s, which may still be running", id);
            output_status(cli->messages, "Waiting for the server...");
            continue;
        }
        show_progress(cli, &progress, now, arena);
        at_rest = is_at_rest(now, job);
        job = now;
        arena_free(kept);
        kept = g_steal_pointer(&arena);
    }
    return job_conclude(cli, job, err);
}
