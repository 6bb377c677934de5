/* cli/commands/serve.h: the flags of the commands that read the config. */
#pragma once
#include "cli/command.h"
#include "server/server.h"

// clang-format off
#define STORE_FLAGS                                                                                \
    {.name = "config", .value = "FILE", .help = "The config file", .variable = "DLO_CONFIG"},      \
    {.name = "database", .value = "URL", .help = "The PostgreSQL to use (DLO_DATABASE)"},          \
    {.name = "data-dir", .value = "DIR", .help = "The folder of its own one (DLO_DATA_DIR)"}
// clang-format on

/* --config, and the command's other flags as settings: --data-dir is data_dir. */
ServerOptions serve_options(const Cli *cli);
