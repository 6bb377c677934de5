/* cli/commands/letters/causes.h: the table of causes. */
#pragma once
#include "cli/command.h"

void causes_print(Cli *cli, Cause *const *causes, size_t count);
