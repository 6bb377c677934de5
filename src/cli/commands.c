/* cli/commands.c: the table. Each command is defined beside the code that runs it. */
#include "cli/commands.h"

#include <string.h>

extern const Command help_command;
extern const Command migrate_command;
extern const Command serve_command;
extern const Command version_command;

// clang-format off
const Command *const cli_commands[] = {
    &serve_command,
    &migrate_command,
    &version_command,
    &help_command,
    NULL,
};
// clang-format on

const Command *command_find(const char *name)
{
    for (const Command *const *command = cli_commands; *command; command++)
        if (g_str_equal((*command)->name, name))
            return *command;
    return NULL;
}

bool command_is_in(const Command *command, const char *group)
{
    return g_str_has_prefix(command->name, group) && command->name[strlen(group)] == ' ';
}
