/* cli/completion.c: `dlo completion`: shell scripts written from the table of commands. */
#include "cli/commands.h"

#include <string.h>

/* The words that may follow `dlo GROUP`, or `dlo` itself for NULL. */
static void print_subcommands(Output *out, const char *group)
{
    for (const Command *const *command = cli_commands; *command; command++) {
        const char *name = (*command)->name;
        if (group ? command_is_in(*command, group) : !strchr(name, ' '))
            output_styled(out, STYLE_PLAIN, " %s", group ? strchr(name, ' ') + 1 : name);
    }
}

static void print_bash(Cli *cli)
{
    Output *out = cli->out;
    output_line(out, "_dlo() {\n  local choices=\n  case \"${COMP_WORDS[*]:1:COMP_CWORD-1} \" in");
    output_styled(out, STYLE_PLAIN, "    ' ') choices='");
    print_subcommands(out, NULL);
    output_line(out, "' ;;");
    /* Backwards, so that a subcommand's pattern is tried before its command's. */
    size_t count = 0;
    while (cli_commands[count])
        count++;
    while (count-- > 0) {
        const Command *command = cli_commands[count];
        output_styled(out, STYLE_PLAIN, "    '%s '*) choices='", command->name);
        print_subcommands(out, command->name);
        for (const Flag **flag = command_flags(cli->arena, command); *flag; flag++)
            output_styled(out, STYLE_PLAIN, " --%s", (*flag)->name);
        output_line(out, "' ;;");
    }
    output_line(out, "  esac\n"
                     "  COMPREPLY=($(compgen -W \"$choices\" -- \"${COMP_WORDS[COMP_CWORD]}\"))\n"
                     "}\n"
                     "complete -o default -F _dlo dlo");
}

static bool run_completion(Cli *cli, Error *err)
{
    if (!g_str_equal(cli->operands.items[0], "bash"))
        return error_set(err, ERROR_INVALID, "there is completion for bash only");
    print_bash(cli);
    return true;
}

const Command completion_command = {
    .name = "completion",
    .operands = "SHELL",
    .summary = "Print a script that completes commands and flags in bash",
    .examples = "source <(dlo completion bash)",
    .traits = COMMAND_LOCAL,
    .run = run_completion,
};
