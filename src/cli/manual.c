/* cli/manual.c: `dlo manual`: the man page, written from the table of commands. */
#include "cli/commands/table.h"
#include "cli/help.h"

/* Prints `text` as it is, whatever roff would make of it. */
static void print_text(Cli *cli, const char *text)
{
    g_autoptr(GString) roff = g_string_new(g_strchomp(arena_strdup(cli->arena, text)));
    g_string_replace(roff, "\\", "\\e", 0);
    g_string_replace(roff, "-", "\\-", 0);
    g_string_replace(roff, "'", "\\(aq", 0);
    g_string_replace(roff, "`", "\\(ga", 0);
    g_string_replace(roff, "\n", "\n\\&", 0);
    output_line(cli->out, "\\&%s", roff->str);
}

static void print_preformatted(Cli *cli, const char *text)
{
    output_line(cli->out, ".PP\n.nf");
    print_text(cli, text);
    output_line(cli->out, ".fi");
}

static void print_flag(Cli *cli, const Flag *flag)
{
    output_line(cli->out, ".TP\n.B");
    print_text(cli, help_flag_usage(cli->arena, flag));
    print_text(cli, help_flag_text(cli->arena, flag));
}

static bool is_among(const Flag *flag, const Flag **flags)
{
    while (*flags && *flags != flag)
        flags++;
    return *flags != NULL;
}

static void print_command(Cli *cli, const Command *command, const Flag **shared)
{
    output_line(cli->out, ".SS");
    print_text(cli, help_usage(cli->arena, command));
    print_text(cli, arena_printf(cli->arena, "%s.", command->summary));
    if (command->description)
        print_preformatted(cli, command->description);
    for (const Flag **flag = command_flags(cli->arena, command); *flag; flag++)
        if (!is_among(*flag, shared))
            print_flag(cli, *flag);
    if (command->examples)
        print_preformatted(cli, command->examples);
}

static bool run_manual(Cli *cli, G_GNUC_UNUSED Error *err)
{
    output_line(cli->out, ".TH DLO 1 \"\" \"dlo " DLO_VERSION "\"\n"
                          ".SH NAME\ndlo \\- keep, explain and replay dead letters\n"
                          ".SH SYNOPSIS\n.B dlo\n.I COMMAND\n.RI [ FLAGS ]\n"
                          ".SH DESCRIPTION");
    print_text(cli, help_summary);
    output_line(cli->out, ".SH FLAGS\nEvery command that calls a server takes these.");
    const Flag **shared = command_flags(cli->arena, &(Command){0});
    for (const Flag **flag = shared; *flag; flag++)
        print_flag(cli, *flag);
    output_line(cli->out, ".SH COMMANDS");
    for (const Command *const *command = cli_commands; *command; command++)
        print_command(cli, *command, shared);
    output_line(cli->out, ".SH QUERIES");
    print_preformatted(cli, help_queries);
    output_line(cli->out, ".SH EXIT STATUS\n"
                          "0 done; 1 failed; 2 wrong usage; 3 a followed job paused, was "
                          "cancelled, or left letters failed or unrepaired.");
    return true;
}

const Command manual_command = {
    .name = "manual",
    .summary = "Print the man page",
    .examples = "dlo manual | man -l -",
    .traits = COMMAND_LOCAL,
    .run = run_manual,
};
