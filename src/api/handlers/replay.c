/* api/handlers/replay.c: plans and jobs. Workers hear of every change through the store. */
#include "api/handlers/handlers.h"

#include "base/failpoint.h"
#include "job/pace.h"
#include "job/typed_headers.h"
#include "replay/dialect_trial.h"
#include "replay/plan/plan.h"
#include "search/balance.h"
#include "store/jobs/jobs.h"
#include "store/jobs/lease.h"
#include "triage/triage.h"

bool handle_plan_replay(Call *call, Error *err)
{
    const PlanReplayRequest *request = call->request;
    PlanReplayResponse *response = call->response;
    PlanOrder order = {call->reader.config, request, call->reader.caller.actor};
    return triage_check_note("note", request->note, err) &&
           typed_headers_resolve(call->arena, request, &order.request, err) &&
           replay_plan(&order, &call->reader, &response->plan, err);
}

static bool read_job_id(const char *text, Id *id, Error *err)
{
    return id_parse(text, id, err) || error_wrap(err, "the job's id");
}

static bool command(Call *call, const char *job_id, JobOrder order, Job **out, Error *err)
{
    Id id;
    JobRecord record;
    const Caller *caller = &call->reader.caller;
    order.actor = caller->actor;
    order.person = person_keys(call->arena, caller->actor, caller->subject);
    order.may_erase = role_may_call(caller->role, ROLE_ADMIN);
    order.policy = &call->reader.config->approval;
    return read_job_id(job_id, &id, err) && triage_check_note("note", order.note, err) &&
           reader_get_job(&call->reader, id, &record, err) && db_begin(call->reader.db, err) &&
           job_command(call->reader.db, id, &order, call->arena, out, err) &&
           WITH_FAILPOINTS("job.command", db_commit(call->reader.db, err), err);
}

/* A client that starts every plan, and passes on its pace, need not treat an empty one apart. */
static bool start_nothing(const JobOrder *order, Arena *arena, Job **out, Error *err)
{
    const char *why = "a plan with no letters, or a dry run, makes no job";
    if (!order->pace)
        return error_set(err, ERROR_INVALID, "job_id is required: %s", why);
    Job *job = *out = PROTO_NEW(arena, job);
    job->state = JOB_STATE__JOB_STATE_DONE;
    job->detail = arena_printf(arena, "nothing was sent: %s", why);
    job->pace = order->pace;
    job->end_time = timestamp_new(arena, clock_now_us());
    return true;
}

bool handle_start_replay(Call *call, Error *err)
{
    const StartReplayRequest *request = call->request;
    StartReplayResponse *response = call->response;
    JobOrder order = {.verb = JOB_START, .note = request->note};
    if (request->pace && !pace_resolve(call->arena, request->pace, &order.pace, err))
        return false;
    if (*request->job_id == '\0')
        return start_nothing(&order, call->arena, &response->job, err);
    return command(call, request->job_id, order, &response->job, err);
}

bool handle_pause_job(Call *call, Error *err)
{
    const PauseJobRequest *request = call->request;
    PauseJobResponse *response = call->response;
    JobOrder order = {.verb = JOB_PAUSE, .note = request->note};
    return command(call, request->id, order, &response->job, err);
}

bool handle_resume_job(Call *call, Error *err)
{
    const ResumeJobRequest *request = call->request;
    ResumeJobResponse *response = call->response;
    JobOrder order = {.verb = JOB_RESUME, .note = request->note};
    return command(call, request->id, order, &response->job, err);
}

bool handle_cancel_job(Call *call, Error *err)
{
    const CancelJobRequest *request = call->request;
    CancelJobResponse *response = call->response;
    JobOrder order = {.verb = JOB_CANCEL, .note = request->note};
    return command(call, request->id, order, &response->job, err);
}

bool handle_set_job_rate(Call *call, Error *err)
{
    const SetJobRateRequest *request = call->request;
    SetJobRateResponse *response = call->response;
    JobOrder order = {.verb = JOB_SET_RATE, .note = request->note, .rate = request->rate};
    return rate_check("rate", request->rate, err) &&
           command(call, request->id, order, &response->job, err);
}

bool handle_approve_job(Call *call, Error *err)
{
    const ApproveJobRequest *request = call->request;
    ApproveJobResponse *response = call->response;
    JobOrder order = {.verb = JOB_APPROVE, .note = request->note};
    return command(call, request->id, order, &response->job, err);
}

bool handle_reject_job(Call *call, Error *err)
{
    const RejectJobRequest *request = call->request;
    RejectJobResponse *response = call->response;
    JobOrder order = {.verb = JOB_REJECT, .note = request->note};
    return command(call, request->id, order, &response->job, err);
}

/* Nobody should have to approve "a patch" without seeing it. */
static bool show_repair(Call *call, const JobRecord *record, Error *err)
{
    const Job *job = record->job;
    return job->state != JOB_STATE__JOB_STATE_AWAITING_APPROVAL || !*job->repair ||
           !role_may_call(call->reader.caller.role, ROLE_OPERATOR) ||
           job_get_repair(call->reader.db, record->id, call->arena, &job->approval->repair, err);
}

bool handle_get_job(Call *call, Error *err)
{
    const GetJobRequest *request = call->request;
    GetJobResponse *response = call->response;
    Id id;
    JobRecord record;
    if (!read_job_id(request->id, &id, err) || !reader_get_job(&call->reader, id, &record, err))
        return false;
    response->job = record.job;
    return show_repair(call, &record, err);
}

bool handle_get_job_balance(Call *call, Error *err)
{
    const GetJobBalanceRequest *request = call->request;
    Id id;
    JobRecord record;
    return read_job_id(request->id, &id, err) && reader_get_job(&call->reader, id, &record, err) &&
           show_repair(call, &record, err) &&
           balance_of_job(&call->reader, record.job, request, call->response, err);
}

bool handle_list_jobs(Call *call, Error *err)
{
    const ListJobsRequest *request = call->request;
    ListJobsResponse *response = call->response;
    size_t found = 0;
    Page page;
    const Numbers *origins = NULL;
    if (!page_open(request->page_size, request->page_token, &page, err) ||
        !reader_origins(&call->reader, &origins, err) ||
        !jobs_list(call->reader.db, request, origins, page.search.cursor, page.size + 1,
                   call->arena, &response->jobs, &found, err))
        return false;
    for (size_t bytes = 0; response->n_jobs < MIN(found, page.size) && bytes < PAGE_BYTES_MAX;)
        bytes += job__get_packed_size(response->jobs[response->n_jobs++]);
    if (response->n_jobs < found)
        response->next_page_token =
            page_token_after(call->arena, page, response->jobs[response->n_jobs - 1]->id);
    return true;
}

bool handle_list_job_failures(Call *call, Error *err)
{
    const ListJobFailuresRequest *request = call->request;
    ListJobFailuresResponse *response = call->response;
    Id id;
    size_t found = 0;
    Page page;
    JobRecord record;
    if (!read_job_id(request->id, &id, err) ||
        !page_open(request->page_size, request->page_token, &page, err) ||
        !reader_get_job(&call->reader, id, &record, err) ||
        !job_failures_list(call->reader.db, id, page.search.cursor, page.size + 1, call->arena,
                           &response->failures, &found, err))
        return false;
    response->n_failures = MIN(found, page.size);
    if (found > page.size)
        response->next_page_token =
            page_token_after(call->arena, page, response->failures[page.size - 1]->letter_id);
    return true;
}

bool handle_test_dialects(Call *call, Error *err)
{
    return dialects_try(&call->reader, call->request, call->response, err);
}
