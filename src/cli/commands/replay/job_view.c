/* cli/commands/replay/job_view.c: one job, and the letters that it failed. */
#include "cli/client/client.h"
#include "cli/commands/replay/job_follow.h"
#include "cli/commands/replay/plan_view.h"
#include "cli/terminal/table.h"

enum {
    FAILURES_IN_BRIEF = 10,
    FAILURES_PER_PAGE = 1000,
    TARGETS_SHOWN_MAX = 5,
};

const char *job_state_word(Arena *arena, const Job *job)
{
    if (job->state == JOB_STATE__JOB_STATE_RUNNING && g_str_has_prefix(job->detail, "scheduled"))
        return "scheduled";
    return proto_enum_word(arena, &job_state__descriptor, (int)job->state);
}

Style job_state_style(const Job *job)
{
    if (job->state == JOB_STATE__JOB_STATE_PAUSED)
        return STYLE_YELLOW;
    if (job->failed + job->in_doubt + job->unrepaired > 0 || job->pause_reason)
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
    TABLE_ADD(table, "Published",
              arena_printf(arena, "%s of %s", text_count(arena, job->published),
                           text_count(arena, job->total)));
    add_count(table, arena, "Pending", job->pending, "");
    add_count(table, arena, "Failed", job->failed, "");
    add_count(table, arena, "Skipped", job->skipped,
              job->unrepaired ? arena_printf(arena, ", of which %s could not be repaired",
                                             text_count(arena, job->unrepaired))
                              : "");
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
    add_text(table, "Query", job->query);
    for (size_t i = 0; i < MIN(job->n_targets, TARGETS_SHOWN_MAX); i++)
        TABLE_ADD(table, i == 0 ? "To" : "",
                  arena_printf(arena, "%s on %s", job->targets[i]->queue, job->targets[i]->broker));
    if (job->n_targets > TARGETS_SHOWN_MAX)
        TABLE_ADD(table, "",
                  arena_printf(arena, "and %zu more", job->n_targets - TARGETS_SHOWN_MAX));
    add_text(table, "Repair", job->repair);
    add_text(table, "Pace", pace_describe(arena, job->pace));
    add_text(table, "By", job->actor);
    add_text(table, "Note", job->note);
    add_text(table, "Start", text_time(arena, job->start_time));
    add_text(table, "End", text_time(arena, job->end_time));
    add_text(table, "Expires", text_time(arena, job->expire_time));
    add_counts(table, arena, job);
    table_flush(table);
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
    uint64_t failures = job->failed + job->in_doubt + job->unrepaired;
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
