/* cli/commands/replay/jobs.c: `dlo jobs` and its subcommands. */
#include "cli/client/client.h"
#include "cli/commands/archive/client.h"
#include "cli/commands/replay/balance_view.h"
#include "cli/commands/replay/job_follow.h"
#include "cli/commands/replay/request.h"
#include "cli/terminal/table.h"

enum {
    JOBS_SHOWN_DEFAULT = 50,
    JOBS_PER_PAGE = 200,
};

static bool read_states(const Cli *cli, ListJobsRequest *request, Error *err)
{
    g_auto(GStrv) words = g_strsplit(flag_text_or(cli, "state", ""), ",", -1);
    for (char **word = words; *word; word++) {
        g_autofree char *name = g_ascii_strup(arena_printf(cli->arena, "job_state_%s", *word), -1);
        g_strdelimit(name, "-", '_');
        const ProtobufCEnumValue *named =
            protobuf_c_enum_descriptor_get_value_by_name(&job_state__descriptor, name);
        if (!named || named->value == 0)
            return error_set(err, ERROR_INVALID,
                             "--state takes planned, awaiting_approval, running, paused, done or "
                             "cancelled, not \"%s\"",
                             *word);
        ARENA_APPEND(cli->arena, request->states, request->n_states, (JobState)named->value);
    }
    return true;
}

static void add_row(Table *table, const Job *job, Arena *arena)
{
    TABLE_ADD(table, job->id,
              arena_printf(arena, "%s%s", job_state_word(arena, job),
                           job->copy      ? " (copy)"
                           : job->erasure ? " (erasure)"
                                          : ""),
              text_count(arena, job->total), text_count(arena, job->published),
              text_count(arena, job_troubles(job)), text_count(arena, job->died_again),
              text_age(arena, job->create_time, clock_now_us()), job->actor, job->query);
    table_style(table, 1, job_state_style(job));
}

static bool run_list(Cli *cli, Error *err)
{
    static const Column columns[] = {{.title = "JOB"},
                                     {.title = "STATE"},
                                     {.title = "TOTAL", .is_number = true},
                                     {.title = "PUBLISHED", .is_number = true},
                                     {.title = "TROUBLE", .is_number = true},
                                     {.title = "DIED AGAIN", .is_number = true},
                                     {.title = "MADE"},
                                     {.title = "BY", .shrinks = true},
                                     {.title = "QUERY", .shrinks = true},
                                     {0}};
    ListJobsRequest request = LIST_JOBS_REQUEST__INIT;
    request.actor = flag_text_or(cli, "actor", "");
    uint64_t limit = JOBS_SHOWN_DEFAULT;
    if (!read_states(cli, &request, err) || !flag_number(cli, "limit", INT64_MAX, &limit, err))
        return false;
    limit = limit ? limit : UINT64_MAX;
    g_autoptr(Table) table = table_new(cli->out, columns);
    uint64_t shown = 0;
    do {
        g_autoptr(Arena) arena = arena_new();
        ListJobsResponse *page = NULL;
        request.page_size = (int32_t)MIN(limit - shown, JOBS_PER_PAGE);
        if (!client_call(cli, &replay_service__descriptor, "ListJobs", &request, arena, &page, err))
            return false;
        for (size_t i = 0; i < page->n_jobs; i++, shown++) {
            if (cli->json)
                output_json(cli->out, page->jobs[i]);
            else
                add_row(table, page->jobs[i], arena);
        }
        if (!cli->json && page->n_jobs > 0)
            table_flush(table);
        if (!output_flush(cli->out, err))
            return false;
        request.page_token = arena_strdup(cli->arena, page->next_page_token);
    } while (*request.page_token && shown < limit);
    if (*request.page_token)
        output_line(cli->messages, "There are older jobs: --limit 0 lists all.");
    else if (shown == 0 && !cli->json)
        output_line(cli->messages, "No jobs.");
    return true;
}

static const char *job_id(const Cli *cli)
{
    return cli->operands.items[0];
}

static bool run_show(Cli *cli, Error *err)
{
    Job *job = NULL;
    if (flag_is_set(cli, "failures"))
        return job_failures_print(cli, job_id(cli), UINT64_MAX, err);
    return balance_fetch(cli, job_id(cli), flag_text_or(cli, "sum", ""), &job, err) &&
           job_print(cli, job, err);
}

/* An erasure is complete only once its run has rewritten the files and cleared the notes. */
static bool wait_for_run(Cli *cli, Error *err)
{
    Job *job = NULL;
    if (!job_fetch(cli, job_id(cli), cli->arena, &job, err))
        return false;
    ArchiveRun *run = PROTO_NEW(cli->arena, archive_run);
    run->id = job->erasure_run_id;
    return !*run->id || run_follow(cli, &run, err);
}

static bool run_wait(Cli *cli, Error *err)
{
    Job *job = NULL;
    return job_fetch(cli, job_id(cli), cli->arena, &job, err) && job_follow(cli, job, err) &&
           (!job->erasure || cli->exit_status != 0 || wait_for_run(cli, err));
}

static bool call(Cli *cli, const char *method, const void *request, void *response_out, Error *err)
{
    return client_call(cli, &replay_service__descriptor, method, request, cli->arena, response_out,
                       err);
}

static bool run_pause(Cli *cli, Error *err)
{
    PauseJobRequest request = PAUSE_JOB_REQUEST__INIT;
    request.id = job_id(cli);
    request.note = flag_text_or(cli, "note", "");
    PauseJobResponse *response = NULL;
    return call(cli, "PauseJob", &request, &response, err) && job_print(cli, response->job, err);
}

static bool run_resume(Cli *cli, Error *err)
{
    ResumeJobRequest request = RESUME_JOB_REQUEST__INIT;
    request.id = job_id(cli);
    request.note = flag_text_or(cli, "note", "");
    ResumeJobResponse *response = NULL;
    return call(cli, "ResumeJob", &request, &response, err) && job_print(cli, response->job, err);
}

static bool run_cancel(Cli *cli, Error *err)
{
    CancelJobRequest request = CANCEL_JOB_REQUEST__INIT;
    request.id = job_id(cli);
    request.note = flag_text_or(cli, "note", "");
    CancelJobResponse *response = NULL;
    return call(cli, "CancelJob", &request, &response, err) && job_print(cli, response->job, err);
}

static bool run_approve(Cli *cli, Error *err)
{
    ApproveJobRequest request = APPROVE_JOB_REQUEST__INIT;
    request.id = job_id(cli);
    request.note = flag_text_or(cli, "note", "");
    ApproveJobResponse *response = NULL;
    return call(cli, "ApproveJob", &request, &response, err) && job_print(cli, response->job, err);
}

static bool run_reject(Cli *cli, Error *err)
{
    RejectJobRequest request = REJECT_JOB_REQUEST__INIT;
    request.id = job_id(cli);
    request.note = flag_text_or(cli, "note", "");
    RejectJobResponse *response = NULL;
    return call(cli, "RejectJob", &request, &response, err) && job_print(cli, response->job, err);
}

static bool run_rate(Cli *cli, Error *err)
{
    SetJobRateRequest request = SET_JOB_RATE_REQUEST__INIT;
    request.id = job_id(cli);
    request.note = flag_text_or(cli, "note", "");
    SetJobRateResponse *response = NULL;
    const char *text = cli->operands.items[1];
    if (!g_str_equal(text, "unlimited")) {
        if (!rate_parse("the rate", text, &request.rate, err))
            return false;
        if (request.rate == 0)
            return error_set(err, ERROR_INVALID,
                             "the rate must be above 0, or \"unlimited\"; to stop, pause the job");
    }
    return call(cli, "SetJobRate", &request, &response, err) && job_print(cli, response->job, err);
}

const Command jobs_command = {
    .name = "jobs",
    .operands = "",
    .summary = "List replay jobs, newest first",
    .description = "TROUBLE counts the letters that failed, are in doubt or could not be repaired.",
    .flags =
        (const Flag[]){
            {.name = "state", .value = "LIST", .help = "Only these, such as running,paused"},
            {.name = "actor", .value = "NAME", .help = "Only the jobs of this operator or rule"},
            {.name = "limit", .value = "N", .help = "At most N; default 50, and 0 is all"},
            {0},
        },
    .run = run_list,
};

const Command jobs_show_command = {
    .name = "jobs show",
    .operands = "ID",
    .summary = "Show a job, its balance, and each letter that it failed with the reason",
    .description = "The balance follows each letter of the plan through later deaths and replays.\n"
                   "Its lines add up to the plan, and each has the query that finds its letters.",
    .examples = "dlo jobs show 019a4913-2f80-7b11-8c52-0d7e4a9b6f13 --sum body./amount",
    .flags =
        (const Flag[]){
            {.name = "sum", .value = "FIELD", .help = "Add up this field for each line"},
            {.name = "failures",
             .help = "Only the letters that it failed; with --json, one a line"},
            {0},
        },
    .run = run_show,
};

const Command jobs_wait_command = {
    .name = "jobs wait",
    .operands = "ID",
    .summary = "Follow a job until it ends or pauses",
    .description = "Exits 3 when it paused, was cancelled, or left letters failed, in doubt or\n"
                   "unrepaired. It waits for an approval too.",
    .run = run_wait,
};

const Command jobs_pause_command = {
    .name = "jobs pause",
    .operands = "ID",
    .summary = "Stop sending until the job is resumed",
    .traits = COMMAND_NOTE,
    .run = run_pause,
};

const Command jobs_resume_command = {
    .name = "jobs resume",
    .operands = "ID",
    .summary = "Let a paused job go on",
    .description = "A canary that met deaths starts again at its first step. One that was\n"
                   "unverified goes on to its next.",
    .traits = COMMAND_NOTE,
    .run = run_resume,
};

const Command jobs_cancel_command = {
    .name = "jobs cancel",
    .operands = "ID",
    .summary = "End a job; the letters that it has not sent stay as they were",
    .traits = COMMAND_NOTE,
    .run = run_cancel,
};

const Command jobs_rate_command = {
    .name = "jobs rate",
    .operands = "ID PER_SECOND",
    .summary = "Change a job's rate; \"unlimited\" lifts it",
    .traits = COMMAND_NOTE,
    .run = run_rate,
};

const Command jobs_approve_command = {
    .name = "jobs approve",
    .operands = "ID",
    .summary = "Let somebody else's replay or erasure go on",
    .description =
        "It begins at once, so look at it first with `dlo jobs show`. You cannot approve\n"
        "a job that you planned or started. An erasure needs the role admin.",
    .examples = "dlo jobs approve 019a4913-2f80-7b11-8c52-0d7e4a9b6f13 --note \"checked with Ann\"",
    .traits = COMMAND_NOTE,
    .run = run_approve,
};

const Command jobs_reject_command = {
    .name = "jobs reject",
    .operands = "ID",
    .summary = "Refuse a job that awaits approval; its letters stay as they are",
    .description = "Its author sees your note. To withdraw a job of your own, cancel it.",
    .traits = COMMAND_NOTE,
    .run = run_reject,
};
