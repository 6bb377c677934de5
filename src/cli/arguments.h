/* cli/arguments.h: from a command line to a command with its flags and operands. */
#pragma once
#include "cli/command.h"

/* Fills `command`, `operands`, `query`, `flags` and `json`. `words` leaves out the program's name,
 * and ends with NULL. Flags may come anywhere; `--` ends them. A failure sets `command` if known.
 */
MUST_USE bool arguments_parse(Cli *cli, const char *const *words, char **environment, Error *err);
/* Always false: says that there is no such command, and names the nearest. */
bool arguments_refuse_command(Arena *arena, const char *name, Error *err);
