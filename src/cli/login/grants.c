/* cli/login/grants.c: the device flow, refresh tokens and revocation, as a public client. */
#include "cli/login/grants.h"

#include "access/token.h"
#include "base/clock.h"
#include "net/login_request.h"
#include "net/url.h"

#include <openssl/sha.h>
#include <string.h>

#define USUAL_INTERVAL_US (5 * SECOND_US)
#define RENEW_EARLY_US MINUTE_US

static GString *form_new(const Login *login)
{
    GString *form = g_string_new(NULL);
    form_append(form, "client_id", login->offer.client_id);
    return form;
}

static bool post(const Login *login, const char *url, const GString *form, Arena *arena,
                 HttpAnswer *out, Error *err)
{
    ProviderLink link = {.issuer = login->offer.issuer, .ca_file = login->ca_file};
    return provider_send(&link, url, form, arena, out, err) ||
           error_wrap(err, "asking %s", login->offer.issuer);
}

static bool refused(Arena *arena, const HttpAnswer *answer, Error *err)
{
    json_auto_t *document = document_parse(answer->body);
    const char *reason = document_text(document, "error_description");
    login_request_refused("the provider", answer->status, document_text(document, "error"), err);
    return reason && error_set(err, err->code, "%s: %s", arena_strdup(arena, err->message),
                               document_quote(arena, reason));
}

static int64_t seconds_in(const json_t *document, const char *name, int64_t usual_us,
                          int64_t longest_us)
{
    int64_t stated_us = usual_us;
    jwt_time(document, name, &stated_us);
    return CLAMP(stated_us, SECOND_US, longest_us);
}

/* NULL unless it is fit to be shown as a link. */
static const char *link_in(Arena *arena, const json_t *document, const char *name)
{
    const char *url = document_text(document, name);
    return url && url_private_origin(arena, url) ? arena_strdup(arena, url) : NULL;
}

bool grant_read_device(Arena *arena, Bytes answer, DeviceGrant *out, Error *err)
{
    json_auto_t *document = document_parse(answer);
    const char *url = link_in(arena, document, "verification_uri");
    const char *user_code = document_text(document, "user_code");
    const char *device_code = document_text(document, "device_code");
    if (!url || !user_code || !device_code)
        return error_set(err, ERROR_CONFLICT,
                         "the provider's answer lacks its codes, or an https URL to enter one at");
    *out = (DeviceGrant){
        .url = url,
        .complete_url = link_in(arena, document, "verification_uri_complete"),
        .user_code = document_quote(arena, user_code),
        .device_code = arena_strdup(arena, device_code),
        .interval_us = seconds_in(document, "interval", USUAL_INTERVAL_US, MINUTE_US),
        .lifetime_us = seconds_in(document, "expires_in", 10 * MINUTE_US, HOUR_US),
    };
    return true;
}

bool grant_read_tokens(Arena *arena, Bytes answer, int64_t asked_us, Login *login, Error *err)
{
    json_auto_t *document = document_parse(answer);
    const char *token = document_text(document, login->offer.bearer);
    const char *refresh_token = document_text(document, "refresh_token");
    g_auto(Jwt) jwt = {0};
    int64_t expires_us = 0;
    int64_t issued_us = asked_us;
    if (!token || !jwt_parse(bytes_of_string(token), &jwt, err) ||
        !jwt_time(jwt.claims, "exp", &expires_us))
        return error_set(err, ERROR_CONFLICT,
                         "the provider's answer has no %s that dlo takes: a JWT of at most %d "
                         "bytes, with `exp`, signed with RSA or ECDSA",
                         login->offer.bearer, JWT_BYTES_MAX);
    jwt_time(jwt.claims, "iat", &issued_us);
    int64_t life_us = CLAMP(expires_us - issued_us, 0, 365 * DAY_US);
    login->token = arena_strdup(arena, token);
    login->expires_us = asked_us + life_us;
    login->renew_us = login->expires_us - MIN(RENEW_EARLY_US, life_us / 2);
    /* A provider that does not rotate them sends none with a refresh. */
    if (refresh_token)
        login->refresh_token = arena_strdup(arena, refresh_token);
    return true;
}

static const char *challenge_of(Arena *arena, const char *verifier)
{
    uint8_t hash[SHA256_DIGEST_LENGTH];
    SHA256((const uint8_t *)verifier, strlen(verifier), hash);
    g_autofree char *text = g_base64_encode(hash, sizeof hash);
    g_strdelimit(g_strdelimit(text, "+", '-'), "/", '_');
    return arena_copy(arena, text, strcspn(text, "="));
}

bool grant_begin(Arena *arena, const Login *login, const Discovery *discovery, DeviceGrant *out,
                 Error *err)
{
    if (!discovery->device_url)
        return error_set(err, ERROR_CONFLICT,
                         "%s has no device flow: its admin must turn on the device authorization "
                         "grant",
                         login->offer.issuer);
    /* Keycloak wants PKCE here too once the client demands it. Other providers ignore it. */
    const char *verifier = token_new(arena);
    g_autoptr(GString) form = form_new(login);
    form_append(form, "scope", discovery_scope(arena, discovery, login->offer.scopes));
    form_append(form, "code_challenge", challenge_of(arena, verifier));
    form_append(form, "code_challenge_method", "S256");
    HttpAnswer answer;
    if (!post(login, discovery->device_url, form, arena, &answer, err))
        return false;
    if (answer.status != 200)
        return refused(arena, &answer, err);
    if (!grant_read_device(arena, answer.body, out, err))
        return false;
    out->verifier = verifier;
    return true;
}

bool grant_await(Arena *arena, const DeviceGrant *grant, Login *login, Error *err)
{
    g_autoptr(GString) form = form_new(login);
    form_append(form, "grant_type", "urn:ietf:params:oauth:grant-type:device_code");
    form_append(form, "device_code", grant->device_code);
    form_append(form, "code_verifier", grant->verifier);
    int64_t deadline_us = clock_steady_us() + grant->lifetime_us;
    int64_t interval_us = grant->interval_us;
    bool is_down = false;
    while (clock_steady_us() < deadline_us) {
        g_usleep((gulong)interval_us);
        g_autoptr(Arena) scratch = arena_new();
        int64_t asked_us = clock_now_us();
        HttpAnswer answer = {0};
        const char *code = NULL;
        if (post(login, login->token_url, form, scratch, &answer, err)) {
            if (answer.status == 200)
                return grant_read_tokens(arena, answer.body, asked_us, login, err);
            code = login_answer_field(scratch, answer.body, "error");
            refused(scratch, &answer, err);
        }
        is_down = err->code == ERROR_UNAVAILABLE;
        if (g_strcmp0(code, "expired_token") == 0)
            break;
        if (g_strcmp0(code, "access_denied") == 0)
            return error_set(err, ERROR_UNAUTHENTICATED, "the login was declined at the provider");
        if (is_down || g_strcmp0(code, "slow_down") == 0)
            interval_us += USUAL_INTERVAL_US;
        else if (g_strcmp0(code, "authorization_pending") != 0)
            return false;
    }
    return !is_down &&
           error_set(err, ERROR_DEADLINE, "the code has expired; run `dlo login` again");
}

bool grant_refresh(Arena *arena, Login *login, Error *err)
{
    if (!login->refresh_token)
        return error_set(err, ERROR_CONFLICT, "the provider gave no refresh token");
    g_autoptr(GString) form = form_new(login);
    form_append(form, "grant_type", "refresh_token");
    form_append(form, "refresh_token", login->refresh_token);
    g_autoptr(Arena) scratch = arena_new();
    int64_t asked_us = clock_now_us();
    HttpAnswer answer;
    if (!post(login, login->token_url, form, scratch, &answer, err))
        return false;
    return answer.status == 200 ? grant_read_tokens(arena, answer.body, asked_us, login, err)
                                : refused(scratch, &answer, err);
}

bool grant_revoke(const Login *login, Error *err)
{
    g_assert(login->refresh_token && login->revocation_url);
    g_autoptr(GString) form = form_new(login);
    form_append(form, "token", login->refresh_token);
    form_append(form, "token_type_hint", "refresh_token");
    g_autoptr(Arena) arena = arena_new();
    HttpAnswer answer;
    return post(login, login->revocation_url, form, arena, &answer, err) &&
           (answer.status == 200 || refused(arena, &answer, err));
}
