/* cli/login/session.c: which login a server may see, and renewing it beside other commands. */
#include "cli/login/session.h"

#include "base/clock.h"
#include "cli/login/grants.h"

#define RETRY_US (15 * SECOND_US)

static bool is_same_offer(const Offer *a, const Offer *b)
{
    return g_str_equal(a->issuer, b->issuer) && g_str_equal(a->client_id, b->client_id) &&
           g_str_equal(a->bearer, b->bearer);
}

static bool ask_for_login(Arena *arena, Error *err)
{
    return error_set(err, ERROR_UNAUTHENTICATED,
                     "%s\nSign on with `dlo login`, or pass a token with --token or DLO_TOKEN.",
                     arena_strdup(arena, err->message));
}

static bool find_login(Arena *arena, const char *server, bool uses_tls, Bytes offer, Login *out,
                       Error *err)
{
    Offer offered;
    if (!offer_parse(arena, offer, &offered, err))
        return false;
    if (!login_load(arena, server, out, err))
        return err->code == ERROR_NOT_FOUND &&
               error_set(err, ERROR_NOT_FOUND, "you are not signed on to %s", server);
    /* A forwarded port leads to one server today and to another tomorrow. */
    if (!is_same_offer(&out->offer, &offered))
        return error_set(err, ERROR_CONFLICT,
                         "the server at %s has another provider or client than the saved login",
                         server);
    return uses_tls || !out->uses_tls ||
           error_set(err, ERROR_CONFLICT,
                     "the login to %s was made with TLS, so it is not sent without", server);
}

bool session_open(Cli *cli, const char *server, bool uses_tls, Bytes offer, Session *out,
                  Error *err)
{
    Login login = {0};
    if (!find_login(cli->arena, server, uses_tls, offer, &login, err))
        return ask_for_login(cli->arena, err);
    *out = (Session){.login = login};
    return true;
}

bool session_fits(const Session *session, Bytes offer)
{
    g_autoptr(Arena) arena = arena_new();
    Offer offered;
    Error err;
    return offer_parse(arena, offer, &offered, &err) &&
           is_same_offer(&session->login.offer, &offered);
}

/* A provider may end the login when a refresh token is used twice. So only one command at a time
 * renews, and it starts from what the one before it saved. */
static bool renew(Cli *cli, Login *login, Error *err)
{
    g_auto(LoginLock) lock G_GNUC_UNUSED = login_lock();
    Login saved = {0};
    if (!login_load(cli->arena, login->server, &saved, err))
        return err->code == ERROR_NOT_FOUND &&
               error_set(err, ERROR_NOT_FOUND, "you have logged out");
    if (!is_same_offer(&saved.offer, &login->offer) || saved.uses_tls != login->uses_tls)
        return error_set(err, ERROR_CONFLICT, "another login has replaced it");
    bool is_newer = saved.renew_us / SECOND_US >= login->renew_us / SECOND_US &&
                    !g_str_equal(saved.token, login->token);
    if (is_newer)
        *login = saved;
    if (is_newer && clock_now_us() < login->renew_us)
        return true;
    if (!grant_refresh(cli->arena, login, err))
        return false;
    Error unsaved;
    if (!login_save(login, &unsaved))
        output_warning(cli->messages, "%s", unsaved.message);
    return true;
}

bool session_renew(Cli *cli, Session *session, bool was_refused, Error *err)
{
    Login *login = &session->login;
    int64_t now_us = clock_now_us();
    bool is_usable = !was_refused && now_us < login->expires_us;
    if (is_usable && now_us < MAX(login->renew_us, session->retry_us))
        return true;
    if (renew(cli, login, err))
        return true;
    session->retry_us = clock_now_us() + RETRY_US;
    if (is_usable)
        return true;
    error_wrap(err, "cannot renew your login to %s", login->server);
    return err->code != ERROR_UNAVAILABLE && ask_for_login(cli->arena, err);
}
