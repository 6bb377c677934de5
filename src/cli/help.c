/* cli/help.c: `dlo help`, --help and `dlo version`. */
#include "cli/help.h"

#include "cli/arguments.h"
#include "cli/command.h"
#include "cli/commands/table.h"
#include "cli/terminal/table.h"

const char help_summary[] = "dlo keeps the messages that consumers failed on, tells you why they "
                            "failed,\nand sends them back once the bug is fixed.";

const char help_queries[] =
    "Every term must hold. a,b is either; -term negates; quotes keep spaces.\n"
    "\n"
    "id: cause: job:                    exactly\n"
    "broker: queue: consumer:           where it failed: exactly, or with *\n"
    "type: code:                        how it failed: exactly, or with *\n"
    "reason:rejected  state:open  replays:>2  is:doubtful  is:undecoded\n"
    "since:2h  until:2026-11-01         when it failed: a duration, a time or a date\n"
    "received-since: received-until:    when dlo stored it\n"
    "message-id: correlation-id: trace: key.NAME:     exactly, by index\n"
    "label.NAME: header.NAME: body./json/pointer:     exactly, by scan\n"
    "FIELD:>500  FIELD:<=19.90  FIELD:10..20          a key, label, header or body./ as a number\n"
    "FIELD:~2.4.*                       a pattern, ignoring case; * is any text\n"
    "FIELD:\"2.4.*\"  FIELD:\">5\"          in quotes, exactly that text\n"
    "has:header.NAME  has:body./pointer               it is present\n"
    "body:TEXT                          the decoded body contains it\n"
    "mentions:TEXT                      it is anywhere in the letter, ignoring case\n"
    "word  \"a phrase\"                   the failure's type or text contains it\n"
    "\n"
    "In a shell, put the query in single quotes: dlo search 'body./amount:>500'";

static const Column list_columns[] = {{.title = ""}, {.title = ""}, {0}};

char *help_usage(Arena *arena, const Command *command)
{
    const char *operands = command->operands ? command->operands : "";
    return g_strchomp(arena_printf(arena, "dlo %s %s", command->name, operands));
}

char *help_flag_usage(Arena *arena, const Flag *flag)
{
    return g_strchomp(arena_printf(arena, "--%s %s", flag->name, flag->value ? flag->value : ""));
}

const char *help_flag_text(Arena *arena, const Flag *flag)
{
    return flag->variable ? arena_printf(arena, "%s (%s)", flag->help, flag->variable) : flag->help;
}

static void print_heading(Output *out, const char *heading)
{
    output_newline(out);
    output_styled(out, STYLE_BOLD, "%s", heading);
    output_newline(out);
}

static void print_section(Output *out, const char *heading, const char *text)
{
    print_heading(out, heading);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line && (**line != '\0' || line[1]); line++)
        output_line(out, "%s%s", **line != '\0' ? "  " : "", *line);
}

static void print_flags(Cli *cli, const Command *command)
{
    print_heading(cli->out, "Flags");
    g_autoptr(Table) table = table_new(cli->out, list_columns);
    for (const Flag **flag = command_flags(cli->arena, command); *flag; flag++)
        TABLE_ADD(table, arena_printf(cli->arena, "  %s", help_flag_usage(cli->arena, *flag)),
                  help_flag_text(cli->arena, *flag));
    table_flush(table);
}

/* Those in `group`, or all for NULL. */
static void print_commands(Cli *cli, const char *group)
{
    g_autoptr(Table) table = table_new(cli->out, list_columns);
    size_t count = 0;
    for (const Command *const *command = cli_commands; *command; command++) {
        if (group && !command_is_in(*command, group))
            continue;
        if (count++ == 0)
            print_heading(cli->out, "Commands");
        TABLE_ADD(table, arena_printf(cli->arena, "  %s", (*command)->name), (*command)->summary);
    }
    table_flush(table);
}

static void print_overview(Cli *cli, const Command *help)
{
    output_line(cli->out, "%s", help_summary);
    print_section(cli->out, "Usage", "dlo COMMAND [FLAGS]");
    print_commands(cli, NULL);
    print_flags(cli, &(Command){0});
    print_section(cli->out, "Examples", help->examples);
}

void help_print(Cli *cli, const Command *command)
{
    if (g_str_equal(command->name, "help")) {
        print_overview(cli, command);
        return;
    }
    output_line(cli->out, "%s.", command->summary);
    if (command->description)
        output_line(cli->out, "\n%s", g_strchomp(arena_strdup(cli->arena, command->description)));
    print_section(cli->out, "Usage",
                  arena_printf(cli->arena, "%s [FLAGS]", help_usage(cli->arena, command)));
    print_commands(cli, command->name);
    print_flags(cli, command);
    if (command->examples)
        print_section(cli->out, "Examples", command->examples);
    if (command->traits & COMMAND_QUERY)
        output_line(cli->out, "\n`dlo help queries` lists the terms of a query.");
}

static bool run_help(Cli *cli, Error *err)
{
    const char *name = cli->operands.count > 0 ? cli->operands.items[0] : "help";
    if (cli->operands.count > 1)
        name = arena_printf(cli->arena, "%s %s", name, cli->operands.items[1]);
    if (g_str_equal(name, "queries") || g_str_equal(name, "query"))
        output_line(cli->out, "%s", help_queries);
    else if (command_find(name))
        help_print(cli, command_find(name));
    else
        return arguments_refuse_command(cli->arena, name, err);
    return true;
}

const Command help_command = {
    .name = "help",
    .operands = "[COMMAND] [SUBCOMMAND]",
    .summary = "Explain a command, or `queries`",
    .examples = "dlo causes                          # what is failing, and why\n"
                "dlo search cause:5f1c09e2a7b3d648   # the letters of one cause\n"
                "dlo replay cause:5f1c09e2a7b3d648   # send them back, once it is fixed\n"
                "dlo help replay",
    .traits = COMMAND_LOCAL,
    .run = run_help,
};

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
