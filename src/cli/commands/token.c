/* cli/commands/token.c: `dlo token`. */
#include "access/token.h"

#include "base/clock.h"
#include "cli/command.h"
#include "json/encode.h"

#include <string.h>

/* Leaves `*out` NULL without the flag. */
static bool read_expiry(const Cli *cli, const char **out, Error *err)
{
    const char *text = flag_text(cli, "expires");
    if (!text)
        return true;
    int64_t now_us = clock_now_us();
    int64_t time_us = 0;
    if (duration_parse(text, &time_us, err))
        time_us += now_us;
    else if (!time_parse(text, &time_us, err))
        return error_set(err, ERROR_INVALID,
                         "--expires takes a duration or a date, such as 90d or 2027-03-01");
    if (time_us <= now_us || !timestamp_new(cli->arena, time_us))
        return error_set(err, ERROR_INVALID,
                         "--expires must be in the future, and before the year 10000");
    *out = time_format(cli->arena, time_us);
    return true;
}

/* The members that follow the hash. JSON's strings and lists are YAML's too. */
static const char *format_limits(const Cli *cli, TextList teams, const char *expires)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < teams.count; i++) {
        g_string_append(text, i > 0 ? "," : cli->json ? ",\"teams\":[" : ", teams: [");
        json_append_string(text, bytes_of_string(teams.items[i]));
    }
    if (teams.count > 0)
        g_string_append_c(text, ']');
    if (expires)
        g_string_append_printf(text, "%s\"%s\"",
                               cli->json ? ",\"expires\":" : ", expires: ", expires);
    return arena_strdup(cli->arena, text->str);
}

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
    TextList teams = flag_texts(cli, "team");
    for (size_t i = 0; i < teams.count; i++)
        if (teams.items[i][0] == '\0' || strchr(teams.items[i], ','))
            return error_set(err, ERROR_INVALID,
                             "--team takes one team's name; repeat it for more");
    const char *expires = NULL;
    if (!read_expiry(cli, &expires, err))
        return false;

    const char *limits = format_limits(cli, teams, expires);
    g_autoptr(GString) name = g_string_new(NULL);
    json_append_string(name, bytes_of_string(cli->operands.items[0]));
    const char *token = token_new(cli->arena);
    const char *hash = token_hash(cli->arena, bytes_of_string(token));
    if (cli->json) {
        output_line(cli->out, "{\"name\":%s,\"role\":\"%s\",\"token\":\"%s\",\"sha256\":\"%s\"%s}",
                    name->str, role_name(role), token, hash, limits);
        return true;
    }
    output_line(cli->out, "%s", token);
    if (!output_flush(cli->out, err))
        return false;
    output_line(cli->messages,
                "\nThe token is shown only this once. Add its hash to the server's config, then "
                "send\nthe server SIGHUP or restart it:\n\n"
                "tokens:\n  - {name: %s, role: %s, sha256: \"%s\"%s}",
                name->str, role_name(role), hash, limits);
    return true;
}

const Command token_command = {
    .name = "token",
    .operands = "NAME",
    .summary = "Make a bearer token, and the config's line for it",
    .description = "The token goes to stdout and is kept nowhere. The config holds only its hash.\n"
                   "The audit log shows NAME.",
    .examples = "dlo token checkout --role reporter\n"
                "dlo token on-call --role operator --team pay --expires 90d",
    .flags = (const Flag[]){{.name = "role",
                             .value = "ROLE",
                             .help = "reporter, viewer, support, operator or admin"},
                            {.name = "team",
                             .value = "TEAM",
                             .help = "Limit it to this team's letters",
                             .repeats = true},
                            {.name = "expires",
                             .value = "WHEN",
                             .help = "When it stops working, such as 90d or 2027-03-01"},
                            {0}},
    .traits = COMMAND_LOCAL,
    .run = run_token,
};
