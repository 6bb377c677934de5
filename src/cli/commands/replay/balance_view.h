/* cli/commands/replay/balance_view.h: fetching and showing a job's balance. */
#pragma once
#include "cli/command.h"
#include "dlo/v1/replay_service.pb-c.h"

/* The job with its balance. `sum` is a field, or "". */
MUST_USE bool balance_fetch(Cli *cli, const char *id, const char *sum, Job **out, Error *err);
void balance_print(Cli *cli, const Balance *balance);
