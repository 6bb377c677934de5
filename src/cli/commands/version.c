/* cli/commands/version.c: `dlo version`. */
#include "cli/command.h"

static bool run_version(Cli *cli, Error *err)
{
    (void)err;
    output_line(cli->out, cli->json ? "{\"version\":\"%s\"}" : "dlo %s", DLO_VERSION);
    return true;
}

const Command version_command = {
    .name = "version",
    .summary = "Print the version of this program",
    .traits = COMMAND_LOCAL,
    .run = run_version,
};
