/* cli/commands/archive/client.h: what the commands of ArchiveService share. */
#pragma once
#include "cli/client/client.h"
#include "dlo/v1/archive_service.pb-c.h"

/* client_call for ArchiveService. */
MUST_USE bool archive_call(Cli *cli, const char *method, const void *request, Arena *arena,
                           void *response_out, Error *err);

/* Shows progress until the run ends, and leaves its last state in `*run`. A run that fails is an
 * error. */
MUST_USE bool run_follow(Cli *cli, ArchiveRun **run, Error *err);
