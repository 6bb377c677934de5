/* cli/commands/serve.c: `dlo serve` and `dlo migrate`. */
#include "cli/commands/serve.h"

ServerOptions serve_options(const Cli *cli)
{
    ServerOptions options = {.config_path = flag_text(cli, "config")};
    for (const Flag *flag = cli->command->flags; flag->name; flag++) {
        if (!flag_is_set(cli, flag->name) || g_str_equal(flag->name, "config") ||
            g_str_equal(flag->name, "notify"))
            continue;
        Option setting = {g_strdelimit(arena_strdup(cli->arena, flag->name), "-", '_'),
                          flag->value ? flag_text(cli, flag->name) : "true"};
        ARENA_APPEND(cli->arena, options.flags.items, options.flags.count, setting);
    }
    return options;
}

static bool run_serve(Cli *cli, Error *err)
{
    ServerOptions options = serve_options(cli);
    return server_run(&options, err);
}

const Command serve_command = {
    .name = "serve",
    .summary = "Run the server",
    .description = "Without a database URL it runs its own PostgreSQL in the data folder.\n"
                   "Flags win over DLO_* variables, and those over the config file.",
    .examples = "dlo serve\n"
                "dlo serve --config dlo.yaml --database postgresql://dlo@db/dlo",
    .flags =
        (const Flag[]){
            STORE_FLAGS,
            {.name = "grpc", .value = "ADDR", .help = "Listen for gRPC; default 127.0.0.1:7410"},
            {.name = "http", .value = "ADDR", .help = "Listen for HTTP; default 127.0.0.1:7411"},
            {.name = "roles",
             .value = "LIST",
             .help = "Only some of api,drain,replay,housekeeping"},
            {.name = "allow-anonymous", .help = "Serve beyond loopback without tokens"},
            {0},
        },
    .traits = COMMAND_LOCAL,
    .run = run_serve,
};

static bool run_migrate(Cli *cli, Error *err)
{
    ServerOptions options = serve_options(cli);
    int from = 0;
    int to = 0;
    if (!server_migrate(&options, &from, &to, err))
        return false;
    if (cli->json)
        output_line(cli->out, "{\"from\":%d,\"to\":%d}", from, to);
    else if (from == to)
        output_line(cli->out, "The schema is up to date, at version %d.", to);
    else
        output_line(cli->out, "Migrated the schema from version %d to %d.", from, to);
    return true;
}

const Command migrate_command = {
    .name = "migrate",
    .summary = "Bring the store's schema up to date",
    .description = "`dlo serve` does the same when it starts.",
    .examples = "dlo migrate --database postgresql://dlo@db/dlo",
    .flags = (const Flag[]){STORE_FLAGS, {0}},
    .traits = COMMAND_LOCAL,
    .run = run_migrate,
};
