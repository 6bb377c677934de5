/* cli/completion.c: `dlo completion`: shell scripts written from the table of commands. */
#include "cli/commands/table.h"

#include <string.h>

static size_t command_count(void)
{
    size_t count = 0;
    while (cli_commands[count])
        count++;
    return count;
}

/* The word by which `command` follows `dlo GROUP`, or `dlo` itself for NULL. Else NULL. */
static const char *subcommand_word(const Command *command, const char *group)
{
    const char *space = strchr(command->name, ' ');
    if (!group)
        return space ? NULL : command->name;
    return command_is_in(command, group) ? space + 1 : NULL;
}

static void print_subcommands(Output *out, const char *group)
{
    for (const Command *const *command = cli_commands; *command; command++)
        if (subcommand_word(*command, group))
            output_styled(out, STYLE_PLAIN, " %s", subcommand_word(*command, group));
}

static void print_bash(Cli *cli)
{
    Output *out = cli->out;
    output_line(out, "_dlo() {\n  local choices=\n  case \"${COMP_WORDS[*]:1:COMP_CWORD-1} \" in");
    output_styled(out, STYLE_PLAIN, "    ' ') choices='");
    print_subcommands(out, NULL);
    output_line(out, "' ;;");
    /* Backwards, so that a subcommand's pattern is tried before its command's. */
    for (size_t i = command_count(); i-- > 0;) {
        const Command *command = cli_commands[i];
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

/* For the inside of single quotes, in zsh and in fish. */
static const char *quotable(Arena *arena, const char *text)
{
    g_auto(GStrv) pieces = g_strsplit(text, "'", -1);
    g_autofree char *joined = g_strjoinv("'\\''", pieces);
    return arena_strdup(arena, joined);
}

static void print_zsh_subcommands(Cli *cli, const char *group)
{
    for (const Command *const *command = cli_commands; *command; command++)
        if (subcommand_word(*command, group))
            output_line(cli->out, "      '%s:%s'", subcommand_word(*command, group),
                        quotable(cli->arena, (*command)->summary));
}

static void print_zsh(Cli *cli)
{
    Output *out = cli->out;
    output_line(out, "#compdef dlo\n"
                     "_dlo() {\n  local -a choices\n  case \"${words[2,CURRENT-1]} \" in\n"
                     "    ' ') choices=(");
    print_zsh_subcommands(cli, NULL);
    output_line(out, "    ) ;;");
    for (size_t i = command_count(); i-- > 0;) {
        const Command *command = cli_commands[i];
        output_line(out, "    '%s '*) choices=(", command->name);
        print_zsh_subcommands(cli, command->name);
        for (const Flag **flag = command_flags(cli->arena, command); *flag; flag++)
            output_line(out, "      '--%s:%s'", (*flag)->name, quotable(cli->arena, (*flag)->help));
        output_line(out, "    ) ;;");
    }
    output_line(out, "  esac\n"
                     "  [[ ${words[CURRENT-1]} == --* && $PREFIX != -* ]] && choices=()\n"
                     "  _describe dlo choices || _files\n"
                     "}\n"
                     "if [[ $funcstack[1] == _dlo ]]; then _dlo; else compdef _dlo dlo; fi");
}

static void print_fish(Cli *cli)
{
    Output *out = cli->out;
    output_line(out, "function __dlo_after\n"
                     "  set -l words (commandline -opc)\n"
                     "  string match -q -- $argv[1] \"dlo $words[2..-1] \"\n"
                     "end");
    for (const Command *const *each = cli_commands; *each; each++) {
        const char *name = (*each)->name;
        const char *space = strchr(name, ' ');
        output_line(out, "complete -c dlo -f -n '__dlo_after \"dlo %.*s \"' -a %s -d '%s'",
                    space ? (int)(space - name) : 0, name, space ? space + 1 : name,
                    quotable(cli->arena, (*each)->summary));
        for (const Flag **flag = command_flags(cli->arena, *each); *flag; flag++)
            output_line(out, "complete -c dlo -n '__dlo_after \"dlo %s *\"' -l %s%s -d '%s'", name,
                        (*flag)->name, (*flag)->value ? " -r" : "",
                        quotable(cli->arena, (*flag)->help));
    }
}

static bool run_completion(Cli *cli, Error *err)
{
    const char *shell = cli->operands.items[0];
    if (g_str_equal(shell, "bash"))
        print_bash(cli);
    else if (g_str_equal(shell, "zsh"))
        print_zsh(cli);
    else if (g_str_equal(shell, "fish"))
        print_fish(cli);
    else
        return error_set(err, ERROR_INVALID, "there is completion for bash, zsh and fish only");
    return true;
}

const Command completion_command = {
    .name = "completion",
    .operands = "SHELL",
    .summary = "Print a script that completes commands and flags in bash, zsh or fish",
    .examples = "source <(dlo completion bash)\n"
                "dlo completion fish | source",
    .traits = COMMAND_LOCAL,
    .run = run_completion,
};
