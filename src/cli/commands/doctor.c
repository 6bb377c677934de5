/* cli/commands/doctor.c: `dlo doctor`, which prints each finding as it is made. */
#include "server/doctor/doctor.h"
#include "cli/command.h"
#include "cli/commands/serve.h"

typedef struct {
    Cli *cli;
    uint64_t problems;
    uint64_t warnings;
} Verdict;

static void print_finding(Cli *cli, const Finding *finding)
{
    static const struct {
        const char *word;
        Style style;
    } labels[] = {
        [SEVERITY__SEVERITY_OK] = {"ok", STYLE_GREEN},
        [SEVERITY__SEVERITY_WARNING] = {"warning", STYLE_YELLOW},
        [SEVERITY__SEVERITY_PROBLEM] = {"problem", STYLE_RED},
    };
    output_styled(cli->out, labels[finding->severity].style, "%-9s",
                  labels[finding->severity].word);
    output_styled(cli->out, STYLE_BOLD, "%s%s%s", finding->check, *finding->subject ? " " : "",
                  text_line(cli->arena, bytes_of_string(finding->subject)));
    output_line(cli->out, ": %s", text_line(cli->arena, bytes_of_string(finding->text)));
    if (*finding->fix)
        output_line(cli->out, "%-9sfix: %s", "", finding->fix);
}

static void take_finding(void *context, const Finding *finding)
{
    Verdict *verdict = context;
    verdict->problems += finding->severity == SEVERITY__SEVERITY_PROBLEM;
    verdict->warnings += finding->severity == SEVERITY__SEVERITY_WARNING;
    if (verdict->cli->json)
        output_json(verdict->cli->out, finding);
    else
        print_finding(verdict->cli, finding);
}

static bool run_doctor(Cli *cli, Error *err)
{
    ServerOptions options = serve_options(cli);
    Verdict verdict = {.cli = cli};
    doctor_run(&options, flag_is_set(cli, "notify"), take_finding, &verdict);
    if (!output_flush(cli->out, err))
        return false;
    if (!cli->json)
        output_line(cli->messages, "%s, %s", text_plural(cli->arena, verdict.problems, "problem"),
                    text_plural(cli->arena, verdict.warnings, "warning"));
    cli->exit_status = verdict.problems > 0;
    return true;
}

const Command doctor_command = {
    .name = "doctor",
    .summary = "Check the config, the store, the archive, the brokers and the drains",
    .description = "It needs no running server, and asks none: give it the config and the store\n"
                   "that dlo serve gets. It undoes its trial writes, and exits with 1 if it finds\n"
                   "a problem.",
    .examples = "dlo doctor --config dlo.yaml",
    .flags = (const Flag[]){STORE_FLAGS,
                            {.name = "notify", .help = "Send every notifier a trial notice"},
                            {0}},
    .traits = COMMAND_LOCAL,
    .run = run_doctor,
};
