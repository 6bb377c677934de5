/* cli/cli.c: one run, from its arguments to its exit status. */
#include "cli/cli.h"

#include "cli/arguments.h"
#include "cli/client/client.h"
#include "cli/help.h"
#include "cli/terminal/interrupt.h"

#include <errno.h>
#include <signal.h>

static int report_failure(Cli *cli, const Error *err)
{
    output_styled(cli->messages, STYLE_RED, "dlo:");
    output_line(cli->messages, " %s", err->message);
    return interrupt_count() > 0 ? EXIT_INTERRUPTED : error_status(err->code).exit_status;
}

static int report_wrong_usage(Cli *cli, const Error *err)
{
    int status = report_failure(cli, err);
    if (cli->command)
        output_line(cli->messages, "See `dlo %s --help`.", cli->command->name);
    else
        output_line(cli->messages, "`dlo help` lists the commands.");
    return status;
}

static int run_command(Cli *cli)
{
    Error err = {0};
    bool ok = true;
    if (flag_is_set(cli, "help"))
        help_print(cli, cli->command);
    else
        ok = cli->command->run(cli, &err);
    output_clear_status(cli->messages);
    client_close(cli->client);

    /* `dlo search | head` is no failure: the reader has all that it wanted. */
    bool stopped_by_reader = cli->out->write_errno == EPIPE && interrupt_count() == 0;
    Error write_err = {0};
    bool written = output_flush(cli->out, &write_err) || cli->out->write_errno == EPIPE;
    if (!ok && !(stopped_by_reader && g_str_equal(err.message, write_err.message)))
        return report_failure(cli, &err);
    return written ? cli->exit_status : report_failure(cli, &write_err);
}

int cli_run(const char *const *words, char **environment)
{
    (void)signal(SIGPIPE, SIG_IGN);
    g_autoptr(Arena) arena = arena_new();
    Output out = output_of(stdout);
    Output messages = output_of(stderr);
    Cli cli = {.arena = arena, .out = &out, .messages = &messages};
    Error err = {0};
    if (!arguments_parse(&cli, words, environment, &err))
        return report_wrong_usage(&cli, &err);
    if (*words)
        return run_command(&cli);
    cli.out = &messages;
    help_print(&cli, cli.command);
    return error_status(ERROR_INVALID).exit_status;
}
