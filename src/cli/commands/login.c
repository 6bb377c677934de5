/* cli/commands/login.c: `dlo login` and `dlo logout`. */
#include "base/clock.h"
#include "cli/client/channel.h"
#include "cli/client/client.h"
#include "cli/login/grants.h"
#include "dlo/v1/access_service.pb-c.h"
#include "net/url.h"

#include <string.h>

/* It sets all of the login but its tokens. */
static bool find_provider(Cli *cli, Login *login, Discovery *discovery, Error *err)
{
    const char *ca_file = flag_text(cli, "provider-ca-file");
    /* Later commands may run in another folder. */
    g_autofree char *whole_path = ca_file ? g_canonicalize_filename(ca_file, NULL) : NULL;
    login->ca_file = whole_path ? arena_strdup(cli->arena, whole_path) : NULL;
    login->uses_tls = channel_uses_tls(cli);
    if (!channel_address(cli, &login->server, err) || !client_ask_offer(cli, &login->offer, err))
        return false;
    ProviderLink link = {.issuer = login->offer.issuer, .ca_file = login->ca_file};
    if (!discovery_fetch(&link, cli->arena, discovery, err))
        return false;
    login->token_url = discovery->token_url;
    login->revocation_url = discovery->revocation_url;
    return true;
}

static bool sign_on(Cli *cli, Login *login, const Discovery *discovery, Error *err)
{
    DeviceGrant grant;
    if (!grant_begin(cli->arena, login, discovery, &grant, err))
        return false;
    const char *plain_url = arena_printf(cli->arena, "http://%s", login->server);
    if (!login->uses_tls && !url_private_origin(cli->arena, plain_url))
        output_warning(cli->messages, "without --tls, your token crosses the network in the clear");
    output_line(cli->messages, "To sign on to %s, open\n\n  %s\n\nand %s the code %s. Waiting...",
                login->server, grant.complete_url ? grant.complete_url : grant.url,
                grant.complete_url ? "check that it shows" : "enter", grant.user_code);
    if (!output_flush(cli->messages, err) || !grant_await(cli->arena, &grant, login, err))
        return false;
    g_auto(LoginLock) lock G_GNUC_UNUSED = login_lock();
    return login_remove(login->server, err) && login_save(login, err);
}

static void print_caller(Cli *cli, const Login *login, const GetCallerResponse *caller)
{
    if (cli->json) {
        output_json(cli->out, caller);
        return;
    }
    const ProtobufCEnumValue *value =
        protobuf_c_enum_descriptor_get_value(&caller_role__descriptor, (int)caller->role);
    g_autofree char *role =
        g_ascii_strdown(value ? value->name + strlen("CALLER_ROLE_") : "unknown", -1);
    g_autoptr(GString) teams = g_string_new(NULL);
    for (size_t i = 0; i < caller->n_teams; i++)
        g_string_append_printf(teams, "%s%s", i == 0 ? " for " : ", ", caller->teams[i]);
    output_line(cli->out, "Signed on to %s as %s, with the role %s%s.", login->server, caller->name,
                role, teams->str);
}

static bool run_login(Cli *cli, Error *err)
{
    Login login = {0};
    Discovery discovery;
    GetCallerRequest request = GET_CALLER_REQUEST__INIT;
    GetCallerResponse *caller = NULL;
    if (!find_provider(cli, &login, &discovery, err) || !sign_on(cli, &login, &discovery, err))
        return false;
    if (!client_call(cli, &access_service__descriptor, "GetCaller", &request, cli->arena, &caller,
                     err))
        return error_wrap(err, "the provider signed you on, but");
    print_caller(cli, &login, caller);
    if (!login.refresh_token)
        output_warning(cli->messages, "the provider gave no refresh token, so this lasts only %s",
                       duration_format(cli->arena, MAX(0, login.expires_us - clock_now_us())));
    if (*flag_text_or(cli, "token", "") != '\0')
        output_warning(cli->messages,
                       "other commands use DLO_TOKEN in its place while that is set");
    return true;
}

const Command login_command = {
    .name = "login",
    .summary = "Sign on through your company's provider",
    .description =
        "Shows a link and a code for a browser, which may be on another machine. Other\n"
        "commands then use the login for this server, and renew it by themselves. It is\n"
        "kept in ~/.config/dlo/logins, where only you can read it.",
    .examples = "dlo login --server dlo.example.com:7410 --tls",
    .flags = (const Flag[]){{.name = "provider-ca-file",
                             .value = "FILE",
                             .help = "Trust these CAs for the provider"},
                            {0}},
    .run = run_login,
};

static bool run_logout(Cli *cli, Error *err)
{
    const char *server = NULL;
    if (!channel_address(cli, &server, err))
        return false;
    g_auto(LoginLock) lock G_GNUC_UNUSED = login_lock();
    Login login = {0};
    Error problem = {0};
    bool is_read = login_load(cli->arena, server, &login, &problem);
    if (problem.code == ERROR_NOT_FOUND) {
        output_line(cli->messages, "You are not signed on to %s.", server);
        return true;
    }
    if (!login_remove(server, err))
        return false;
    if (!is_read ||
        (login.refresh_token && login.revocation_url && !grant_revoke(&login, &problem)))
        return error_set(err, ERROR_CONFLICT,
                         "removed the login from this machine, but could not end it at the "
                         "provider: %s",
                         problem.message);
    if (login.refresh_token && !login.revocation_url)
        output_warning(cli->messages, "the provider has no way to end a login, so a copy of this "
                                      "one would go on working");
    output_line(cli->messages, "Signed out of %s.", server);
    return true;
}

const Command logout_command = {
    .name = "logout",
    .summary = "End the login to a server, here and at the provider",
    .examples = "dlo logout --server dlo.example.com:7410",
    .run = run_logout,
};
