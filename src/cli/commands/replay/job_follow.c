/* cli/commands/replay/job_follow.c: polls a job, and draws its progress. */
#include "cli/commands/replay/job_follow.h"

#include "cli/client/client.h"

#include <math.h>
#include <signal.h>

#define POLL_US (200 * MILLISECOND_US)
/* The job outlives a restart of the server, and so does following it. */
#define OUTAGE_PATIENCE_US MINUTE_US
#define RATE_MEMORY_S 3.0

enum {
    EXIT_UNFINISHED = 3,
    EXIT_INTERRUPTED = 128 + SIGINT,
};

/* A signal handler has no other way to speak. */
static volatile sig_atomic_t interrupted;

static void note_interrupt(int number)
{
    interrupted = number;
}

typedef struct {
    uint64_t pending;
    int64_t seen_us;
    /* Both fade with time, so that their ratio is the recent rate. */
    double letters;
    double seconds;
} Progress;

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

static void show_progress(Cli *cli, Progress *progress, const Job *job, Arena *arena)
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

static bool conclude(Cli *cli, const Job *job, Error *err)
{
    output_clear_status(cli->messages);
    if (!job_print(cli, job, err) || !output_flush(cli->out, err))
        return false;
    if (job->state == JOB_STATE__JOB_STATE_RUNNING) {
        output_line(cli->messages,
                    "Detached: the job goes on.\nTo follow it: dlo jobs wait %s\n"
                    "To cancel it: dlo jobs cancel %s",
                    job->id, job->id);
        cli->exit_status = EXIT_INTERRUPTED;
    } else if (job->state != JOB_STATE__JOB_STATE_DONE || job->pause_reason ||
               job->failed + job->in_doubt + job->unrepaired > 0) {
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
    struct sigaction action = {.sa_handler = note_interrupt, .sa_flags = (int)SA_RESETHAND};
    sigaction(SIGINT, &action, NULL);
    const char *id = job->id;
    g_autoptr(Arena) kept = NULL;
    Progress progress = {.pending = job->pending, .seen_us = clock_steady_us()};
    for (bool at_rest = job->end_time != NULL; !at_rest && !interrupted;) {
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
    return conclude(cli, job, err);
}
