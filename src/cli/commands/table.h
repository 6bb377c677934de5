/* cli/commands/table.h: the one table of commands, which parsing, help and completion all read. */
#pragma once
#include "cli/command.h"

/* In the order of `dlo help`. Ends with NULL. */
extern const Command *const cli_commands[];

/* NULL when none has that name. */
const Command *command_find(const char *name);
/* Whether `command` is "GROUP something". */
bool command_is_in(const Command *command, const char *group);
