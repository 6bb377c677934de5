/* cli/commands/status.c: `dlo status`. */
#include "cli/client/client.h"
#include "dlo/v1/status_service.pb-c.h"

static void print_status(Cli *cli, const GetStatusResponse *status)
{
    if (status->ready)
        output_line(cli->out, "Ready: the store takes letters.");
    else
        output_line(cli->out, "Not ready: %s",
                    text_line(cli->arena, bytes_of_string(status->problem)));
    if (status->config_time && *status->reload_error)
        output_line(cli->out, "The config in use was read at %s.",
                    text_time(cli->arena, status->config_time));
    if (*status->reload_error)
        output_line(cli->out, "The last reload changed nothing: %s",
                    text_line(cli->arena, bytes_of_string(status->reload_error)));
    for (size_t i = 0; i < status->n_restart_keys; i++)
        output_line(cli->out, "%s has changed, and keeps its old value until a restart.",
                    text_line(cli->arena, bytes_of_string(status->restart_keys[i])));
}

static bool run_status(Cli *cli, Error *err)
{
    GetStatusResponse *status = NULL;
    if (!client_call(cli, &status_service__descriptor, "GetStatus",
                     PROTO_NEW(cli->arena, get_status_request), cli->arena, &status, err))
        return false;
    if (cli->json)
        output_json(cli->out, status);
    else
        print_status(cli, status);
    cli->exit_status = !status->ready;
    return true;
}

const Command status_command = {
    .name = "status",
    .summary = "Say whether the server can store letters, and why not",
    .description =
        "It also says why a reload was refused, and names the changed settings that wait\n"
        "for a restart. It speaks of the one replica that answers, and exits with 1 if\n"
        "that is not ready.",
    .examples = "dlo status",
    .flags = (const Flag[]){{0}},
    .run = run_status,
};
