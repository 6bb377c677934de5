/* cli/serve.h: the flags of the commands that read the config. */
#pragma once
#include "cli/command.h"
#include "server/server.h"

/* --config, and the command's other flags as settings: --data-dir is data_dir. */
ServerOptions serve_options(const Cli *cli);
