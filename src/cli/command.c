/* cli/command.c: the flags that commands share, and reading a flag's value. */
#include "cli/command.h"

#include "base/clock.h"

#include <inttypes.h>

static const Flag note_flags[] = {
    {.name = "note", .value = "TEXT", .help = "Why, for the audit log"},
    {0},
};

static const Flag asking_flags[] = {
    {.name = "yes", .help = "Do not ask; needed without a terminal"},
    {0},
};

static const Flag common_flags[] = {
    {.name = "json", .help = "Print JSON; a list is one object a line"},
    {.name = "server",
     .value = "HOST:PORT",
     .help = "The server to call; default 127.0.0.1:7410",
     .variable = "DLO_SERVER"},
    {.name = "token", .value = "TOKEN", .help = "The bearer token", .variable = "DLO_TOKEN"},
    {.name = "help", .help = "Show this help"},
    {0},
};

static const Flag connection_flags[] = {
    {.name = "timeout",
     .value = "DURATION",
     .help = "The longest wait for one answer; default 2m",
     .variable = "DLO_TIMEOUT"},
    {.name = "tls", .help = "Use TLS; the next three imply it", .variable = "DLO_TLS"},
    {.name = "ca-file",
     .value = "FILE",
     .help = "Trust these CAs, not the system's",
     .variable = "DLO_CA_FILE"},
    {.name = "cert-file",
     .value = "FILE",
     .help = "A client certificate, as PEM",
     .variable = "DLO_CERT_FILE"},
    {.name = "key-file", .value = "FILE", .help = "Its private key", .variable = "DLO_KEY_FILE"},
    {0},
};

const Flag **command_flags(Arena *arena, const Command *command)
{
    const Flag *groups[] = {
        command->flags,
        command->traits & COMMAND_NOTE ? note_flags : NULL,
        command->traits & COMMAND_ASKS ? asking_flags : NULL,
        common_flags,
        command->traits & COMMAND_LOCAL ? NULL : connection_flags,
    };
    const Flag **flags = NULL;
    size_t count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++)
        for (const Flag *flag = groups[i]; flag && flag->name; flag++)
            ARENA_APPEND(arena, flags, count, flag);
    ARENA_APPEND(arena, flags, count, NULL);
    return flags;
}

TextList flag_texts(const Cli *cli, const char *name)
{
    TextList values = {0};
    for (size_t i = 0; i < cli->flags.count; i++)
        if (g_str_equal(cli->flags.items[i].name, name))
            ARENA_APPEND(cli->arena, values.items, values.count, cli->flags.items[i].value);
    return values;
}

const char *flag_text_or(const Cli *cli, const char *name, const char *fallback)
{
    const char *value = option_value(cli->flags, name);
    return value ? value : fallback;
}

const char *flag_text(const Cli *cli, const char *name)
{
    return flag_text_or(cli, name, NULL);
}

bool flag_is_set(const Cli *cli, const char *name)
{
    return flag_text(cli, name) != NULL;
}

bool flag_number(const Cli *cli, const char *name, uint64_t most, uint64_t *out, Error *err)
{
    const char *text = flag_text(cli, name);
    guint64 number = *out;
    if (text && !g_ascii_string_to_unsigned(text, 10, 0, most, &number, NULL))
        return error_set(err, ERROR_INVALID,
                         "--%s takes a whole number from 0 to %" PRIu64 ", not \"%s\"", name, most,
                         text);
    *out = number;
    return true;
}

bool flag_duration(const Cli *cli, const char *name, int64_t *out_us, Error *err)
{
    const char *text = flag_text(cli, name);
    return !text || duration_parse(text, out_us, err) || error_wrap(err, "--%s", name);
}
