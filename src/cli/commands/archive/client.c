/* cli/commands/archive/client.c: calling ArchiveService, and polling a run. */
#include "cli/commands/archive/client.h"

#include "cli/terminal/interrupt.h"
#include "cli/terminal/progress.h"

#define POLL_FIRST_US (20 * MILLISECOND_US)
#define POLL_US (500 * MILLISECOND_US)
#define QUEUED_PATIENCE_US (15 * SECOND_US)

bool archive_call(Cli *cli, const char *method, const void *request, Arena *arena,
                  void *response_out, Error *err)
{
    return client_call(cli, &archive_service__descriptor, method, request, arena, response_out,
                       err);
}

static void show_progress(Progress *progress, const ArchiveRun *run)
{
    uint64_t done = run->moved + run->stayed;
    const char *doing = done < run->total ? "Archiving" : "Clearing up";
    progress_set(progress,
                 run->state == RUN_STATE__RUN_STATE_QUEUED ? "Waiting for its turn" : doing, done,
                 run->total);
}

bool run_follow(Cli *cli, ArchiveRun **run, Error *err)
{
    GetArchiveRunRequest request = GET_ARCHIVE_RUN_REQUEST__INIT;
    request.id = (*run)->id;
    g_autoptr(Progress) progress = progress_start(cli, PROGRESS_READS, "Waiting for its turn", 0);
    int64_t warn_at_us = clock_steady_us() + QUEUED_PATIENCE_US;
    for (int64_t pause_us = POLL_FIRST_US; !(*run)->end_time;
         pause_us = MIN(2 * pause_us, POLL_US)) {
        g_autoptr(Arena) arena = arena_new();
        GetArchiveRunResponse *response;
        g_usleep((gulong)pause_us);
        if (!archive_call(cli, "GetArchiveRun", &request, arena, &response, err))
            return interrupt_count() == 0 ? error_wrap(err, "lost sight of the run, which goes on")
                                          : error_wrap(err, "the run goes on in the server");
        if (response->run->state == RUN_STATE__RUN_STATE_QUEUED && clock_steady_us() > warn_at_us) {
            output_warning(cli->messages, "the run waits for another to end, or for a replica with "
                                          "the housekeeping role");
            warn_at_us = INT64_MAX;
        }
        show_progress(progress, response->run);
        if (response->run->end_time)
            *run = proto_copy(cli->arena, response->run);
    }
    return (*run)->state == RUN_STATE__RUN_STATE_DONE ||
           error_set(err, ERROR_UNAVAILABLE, "%s", (*run)->error);
}
