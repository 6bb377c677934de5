/* cli/commands/token.c: `dlo token`. */
#include "access/token.h"

#include "cli/command.h"
#include "json/encode.h"

static bool run_token(Cli *cli, Error *err)
{
    Role role = 0;
    if (!flag_is_set(cli, "role"))
        return error_set(err, ERROR_INVALID,
                         "--role is required: reporter, viewer, support, operator or admin");
    if (!role_parse(flag_text(cli, "role"), &role, err))
        return false;
    if (cli->operands.items[0][0] == '\0')
        return error_set(err, ERROR_INVALID, "the token needs a name, for the audit log");

    /* A JSON string is a YAML string too. */
    g_autoptr(GString) name = g_string_new(NULL);
    json_append_string(name, bytes_of_string(cli->operands.items[0]));
    const char *token = token_new(cli->arena);
    const char *hash = token_hash(cli->arena, bytes_of_string(token));
    if (cli->json) {
        output_line(cli->out, "{\"name\":%s,\"role\":\"%s\",\"token\":\"%s\",\"sha256\":\"%s\"}",
                    name->str, role_name(role), token, hash);
        return true;
    }
    output_line(cli->out, "%s", token);
    if (!output_flush(cli->out, err))
        return false;
    output_line(cli->messages,
                "\nThe token is shown only this once. Add its hash to the server's config, then "
                "send\nthe server SIGHUP or restart it:\n\n"
                "tokens:\n  - {name: %s, role: %s, sha256: \"%s\"}",
                name->str, role_name(role), hash);
    return true;
}

const Command token_command = {
    .name = "token",
    .operands = "NAME",
    .summary = "Make a bearer token, and the config's line for it",
    .description = "The token goes to stdout and is kept nowhere. The config holds only its hash.\n"
                   "The audit log shows NAME.",
    .examples = "dlo token checkout --role reporter\n"
                "dlo token on-call --role operator --json",
    .flags = (const Flag[]){{.name = "role",
                             .value = "ROLE",
                             .help = "reporter, viewer, support, operator or admin"},
                            {0}},
    .traits = COMMAND_LOCAL,
    .run = run_token,
};
