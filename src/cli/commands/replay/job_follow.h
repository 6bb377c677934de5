/* cli/commands/replay/job_follow.h: showing one job, and following it to its end. */
#pragma once
#include "cli/command.h"
#include "dlo/v1/replay_service.pb-c.h"

/* Without --json, the letters that it failed follow it: all of them for `dlo jobs show`. */
MUST_USE bool job_print(Cli *cli, const Job *job, Error *err);
/* Until it ends or pauses, or Ctrl-C. Prints it then, and sets the exit status. */
MUST_USE bool job_follow(Cli *cli, const Job *job, Error *err);
/* Only the end of that, for a job that is at rest or awaits approval. */
MUST_USE bool job_conclude(Cli *cli, const Job *job, Error *err);

MUST_USE bool job_fetch(Cli *cli, const char *id, Arena *arena, Job **out, Error *err);
/* Up to `limit` of them, as a table or as JSON. */
MUST_USE bool job_failures_print(Cli *cli, const char *id, uint64_t limit, Error *err);
/* A running job that has not begun yet is "scheduled". */
const char *job_state_word(Arena *arena, const Job *job);
Style job_state_style(const Job *job);
/* Its letters that failed, are in doubt, could not be repaired or were held back. */
uint64_t job_troubles(const Job *job);
