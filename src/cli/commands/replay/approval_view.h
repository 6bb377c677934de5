/* cli/commands/replay/approval_view.h: what an approver needs to see of a job. */
#pragma once
#include "cli/command.h"
#include "cli/terminal/table.h"
#include "dlo/v1/replay_service.pb-c.h"

/* Rows of a name and a value. None for a job that needed no approval. */
void approval_add_rows(Table *table, Arena *arena, const Job *job);
/* Says that nothing has happened yet, and what to do. */
void approval_tell_waiting(Cli *cli, const Job *job);
