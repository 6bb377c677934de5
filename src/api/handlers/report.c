/* api/handlers/report.c: reports go to the writers, who answer once they have committed. */
#include "api/handlers/handlers.h"

#include "api/services.h"
#include "base/failpoint.h"
#include "ingest/reports/report.h"
#include "store/causes/causes.h"

#include <inttypes.h>

typedef struct {
    Call *call;
    Submission submission;
} Reporting;

static bool is_wanted(void *context, Error *err)
{
    return call_is_wanted(((Reporting *)context)->call, err);
}

static Reporting *reporting_new(Call *call, size_t room, void (*done)(void *, const Error *))
{
    Reporting *reporting = ARENA_NEW(call->arena, Reporting, 1);
    reporting->call = call;
    reporting->submission = (Submission){.arrivals = ARENA_NEW(call->arena, Arrival, room),
                                         .receipts = ARENA_NEW(call->arena, Receipt, room),
                                         .arena = call->arena,
                                         .bytes = call->request_size,
                                         .is_wanted = is_wanted,
                                         .done = done,
                                         .context = reporting};
    return reporting;
}

static bool add_report(Reporting *reporting, ReportDeadLetterRequest *request, const char **warning,
                       Error *err)
{
    Submission *submission = &reporting->submission;
    if (!report_to_arrival(reporting->call->reader.config, request, reporting->call->arena,
                           &submission->arrivals[submission->count], err))
        return false;
    const Origin *origin = request->letter->origin;
    if (!scope_require(reporting->call->reader.caller.scope, "letter.origin", origin->broker,
                       origin->queue, err))
        return false;
    *warning =
        report_warning(reporting->call->reader.config, request->letter, reporting->call->arena);
    submission->count++;
    return true;
}

static void submit(Reporting *reporting)
{
    Error err;
    if (FAILPOINT("report.receive", ERROR_UNAVAILABLE, &err))
        call_finish(reporting->call, &err);
    else
        ingest_submit(reporting->call->services->ingest, &reporting->submission);
}

static void acknowledge(Call *call, const Error *err)
{
    Error lost;
    call_finish(call, FAILPOINT("report.ack", ERROR_IN_DOUBT, &lost) ? &lost : err);
}

static void answer_one(void *context, const Error *err)
{
    const Reporting *reporting = context;
    Call *call = reporting->call;
    ReportDeadLetterResponse *response = call->response;
    const Receipt *receipt = reporting->submission.receipts;
    if (!err) {
        response->id = id_format(call->arena, receipt->id);
        response->cause_id = cause_id_format(call->arena, receipt->cause);
        response->duplicate = receipt->duplicate;
    }
    acknowledge(call, err);
}

void start_report_dead_letter(Call *call)
{
    Reporting *reporting = reporting_new(call, 1, answer_one);
    ReportDeadLetterResponse *response = call->response;
    Error err;
    if (add_report(reporting, call->request, &response->warning, &err))
        submit(reporting);
    else
        call_finish(call, &err);
}

static void answer_many(void *context, const Error *err)
{
    const Reporting *reporting = context;
    Call *call = reporting->call;
    const ReportDeadLettersResponse *response = call->response;
    const Receipt *receipt = reporting->submission.receipts;
    for (size_t i = 0; !err && i < response->n_results; i++) {
        ReportResult *result = response->results[i];
        if (result->error)
            continue;
        result->id = id_format(call->arena, receipt->id);
        result->cause_id = cause_id_format(call->arena, receipt->cause);
        result->duplicate = receipt->duplicate;
        receipt++;
    }
    acknowledge(call, err);
}

static Refusal *refusal_of(Arena *arena, const Error *err)
{
    Refusal *refusal = PROTO_NEW(arena, refusal);
    refusal->code = error_status(err->code).grpc_status;
    refusal->message = arena_strdup(arena, err->message);
    return refusal;
}

void start_report_dead_letters(Call *call)
{
    const ReportDeadLettersRequest *request = call->request;
    ReportDeadLettersResponse *response = call->response;
    int64_t limit = call->reader.config->limits.request_letters;
    Error err;
    if (request->n_requests > (size_t)limit) {
        error_set(&err, ERROR_TOO_LARGE,
                  "requests has %zu letters, and the limit is %" PRId64 " (limits.request_letters)",
                  request->n_requests, limit);
        call_finish(call, &err);
        return;
    }
    Reporting *reporting = reporting_new(call, request->n_requests, answer_many);
    response->n_results = request->n_requests;
    response->results = ARENA_NEW(call->arena, ReportResult *, request->n_requests);
    for (size_t i = 0; i < request->n_requests; i++) {
        response->results[i] = PROTO_NEW(call->arena, report_result);
        if (!add_report(reporting, request->requests[i], &response->results[i]->warning, &err))
            response->results[i]->error = refusal_of(call->arena, &err);
    }
    if (reporting->submission.count > 0)
        submit(reporting);
    else
        call_finish(call, NULL);
}
