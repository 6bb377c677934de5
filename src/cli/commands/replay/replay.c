/* cli/commands/replay/replay.c: `dlo replay`: plan, ask, start, follow. */
#include "cli/client/client.h"
#include "cli/commands/letters/listing.h"
#include "cli/commands/replay/job_follow.h"
#include "cli/commands/replay/plan_view.h"
#include "cli/commands/replay/request.h"
#include "cli/terminal/input.h"

#define OFFERED_CANARY 10

static bool call(Cli *cli, const char *method, const void *request, void *response_out, Error *err)
{
    return client_call(cli, &replay_service__descriptor, method, request, cli->arena, response_out,
                       err);
}

static bool confirm(Cli *cli, Plan *plan, Error *err)
{
    if (flag_is_set(cli, "yes"))
        return true;
    const char *question =
        arena_printf(cli->arena, "%s %s?",
                     flag_is_set(cli, "return") ? "Return"
                     : flag_is_set(cli, "copy") ? "Copy"
                                                : "Replay",
                     text_plural(cli->arena, plan->total - plan->skip_count, "letter"));
    if (!plan->canary_advised || !input_is_interactive())
        return input_confirm(cli, question, err);
    const char *answer = input_ask(
        cli, arena_printf(cli->arena,
                          "%s A canary sends %d first, and goes on only if they stay alive.\n"
                          "[c]anary, [y]es without one, [N]o:",
                          question, OFFERED_CANARY));
    if (g_str_equal(answer, "c") || g_str_equal(answer, "canary"))
        plan->pace->canary = OFFERED_CANARY;
    return plan->pace->canary > 0 || g_str_equal(answer, "y") || g_str_equal(answer, "yes") ||
           error_set(err, ERROR_CANCELLED, "cancelled; nothing was changed");
}

/* If the server cannot be told to cancel the plan, it expires by itself. */
static bool abandon(Cli *cli, const Plan *plan)
{
    CancelJobRequest request = CANCEL_JOB_REQUEST__INIT;
    request.id = plan->job_id;
    CancelJobResponse *response = NULL;
    Error ignored;
    return call(cli, "CancelJob", &request, &response, &ignored);
}

static bool start(Cli *cli, const Plan *plan, Error *err)
{
    StartReplayRequest request = START_REPLAY_REQUEST__INIT;
    request.job_id = plan->job_id;
    request.pace = plan->pace;
    StartReplayResponse *response = NULL;
    if (!call(cli, "StartReplay", &request, &response, err))
        return error_wrap(err, "starting job %s", plan->job_id);
    if (response->job->state == JOB_STATE__JOB_STATE_AWAITING_APPROVAL)
        return job_conclude(cli, response->job, err);
    if (flag_is_set(cli, "detach"))
        return job_print(cli, response->job, err);
    output_line(cli->messages, "Started job %s.", plan->job_id);
    return job_follow(cli, response->job, err);
}

static bool run_replay(Cli *cli, Error *err)
{
    PlanReplayRequest *request = NULL;
    PlanReplayResponse *response = NULL;
    if (!replay_request_read(cli, &request, err))
        return false;
    /* Where nobody can say yes, the plan is shown and no job is left behind. */
    bool is_dry_run = request->dry_run;
    request->dry_run |= !flag_is_set(cli, "yes") && !input_is_interactive();
    output_status(cli->messages, "Planning...");
    bool planned = call(cli, "PlanReplay", request, &response, err);
    output_clear_status(cli->messages);
    if (!planned)
        return false;

    Plan *plan = response->plan;
    plan_print(cli, plan);
    if (plan->total == 0 && plan->n_omissions == 0) {
        output_line(cli->messages, "No letter matches: %s", cli->query);
        query_hint_at_ids(cli);
    }
    if (is_dry_run || plan->total == 0)
        return true;
    if (request->dry_run)
        return input_confirm(cli, "", err);
    /* If the plan could not be printed, do not start it. */
    if (output_flush(cli->out, err) && confirm(cli, plan, err))
        return start(cli, plan, err);
    abandon(cli, plan);
    return false;
}

const Command replay_command = {
    .name = "replay",
    .operands = "QUERY",
    .summary = "Send letters back to where they failed",
    .description =
        "Shows a plan of the open letters that match, asks, and then sends exactly those,\n"
        "oldest first. It follows the job and prints it last. Ctrl-C leaves it running.\n"
        "Exits 3 when the job awaits approval, paused, was cancelled, or left letters\n"
        "failed, in doubt, unrepaired or held back. A plan with no letters makes no job,\n"
        "and exits 0.",
    .examples = "dlo replay cause:9f2c4e1a77b03d58 --dry-run\n"
                "dlo replay queue:payments since:2h --canary 10 --rate 200\n"
                "dlo replay queue:orders --patch add-currency.json --once-per key.order\n"
                "dlo replay queue:ledger --order-by body./sequence --per key.account\n"
                "dlo replay queue:orders --copy --broker staging --to orders --limit 20\n"
                "dlo replay state:open --return",
    .flags = replay_flags,
    .traits = COMMAND_QUERY | COMMAND_NOTE | COMMAND_ASKS,
    .run = run_replay,
};
