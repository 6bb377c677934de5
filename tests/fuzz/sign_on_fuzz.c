/* fuzz/sign_on_fuzz.c: a token, its claims, and every document of a provider or of a login. */
#include "access/oidc/person.h"
#include "base/clock.h"
#include "cli/login/grants.h"
#include "net/url.h"

#include <string.h>

#define ISSUER "https://id.test"

static GroupConfig group = {"ops", .role = ROLE_OPERATOR};
static const Config config = {
    .oidc = {ISSUER, "dlo", .groups_claim = "realm.groups", .groups = {&group, 1}}};

static void read_claims(Arena *arena, const json_t *claims)
{
    Caller caller;
    Error err;
    if (!person_identify(&config, claims, DAY_US, arena, &caller, &err)) {
        g_assert(err.code == ERROR_UNAUTHENTICATED || err.code == ERROR_FORBIDDEN);
        g_assert(g_utf8_validate(err.message, -1, NULL));
        return;
    }
    g_assert(caller.role == ROLE_OPERATOR && g_str_has_prefix(caller.actor, SIGN_ON_PREFIX));
    g_assert(bytes_are_text(bytes_of_string(caller.actor)) && !strpbrk(caller.actor, "\r\n\t"));
    g_assert(g_str_has_prefix(caller.subject, SIGN_ON_PREFIX));
}

/* The first line is a token, and the rest a set of keys. */
static void read_token(Arena *arena, Bytes input)
{
    const uint8_t *newline = input.len > 0 ? memchr(input.data, '\n', input.len) : NULL;
    size_t end = newline ? (size_t)(newline - input.data) : input.len;
    g_auto(Jwt) jwt = {0};
    g_autoptr(Keys) keys = NULL;
    Error err;
    bool has_keys = keys_parse(bytes_slice(input, end, input.len), &keys, &err);
    if (!jwt_parse(bytes_slice(input, 0, end), &jwt, &err))
        return;
    g_assert(strchr("RPE", jwt.algorithm->name[0]));
    read_claims(arena, jwt.claims);
    if (has_keys && keys_verify(keys, &jwt) == SIGNATURE_GOOD)
        g_assert(keys_count(keys) > 0 && jwt.signature_bytes >= 64);
}

static void read_documents(Arena *arena, Bytes input)
{
    Error err;
    Discovery discovery;
    if (discovery_parse(arena, ISSUER, input, &discovery, &err)) {
        g_assert(g_str_has_prefix(discovery.keys_url, "https://"));
        g_assert(!strpbrk(discovery_origins(arena, ISSUER, &discovery), ";,'*\r\n"));
        Offer offer;
        const char *json = offer_format_for_console(arena, &config.oidc, &discovery);
        g_assert(offer_parse(arena, bytes_of_string(json), &offer, &err));
    }
    DeviceGrant grant;
    if (grant_read_device(arena, input, &grant, &err))
        g_assert(grant.interval_us >= SECOND_US && url_private_origin(arena, grant.url));
    Login login = {.offer.bearer = "id_token"};
    if (grant_read_tokens(arena, input, DAY_US, &login, &err))
        g_assert(DAY_US <= login.renew_us && login.renew_us <= login.expires_us);
    if (login_parse(arena, input, &login, &err))
        g_assert(url_private_origin(arena, login.token_url));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Arena) arena = arena_new();
    Bytes input = bytes_of(data, size);
    read_token(arena, input);
    read_documents(arena, input);
    json_auto_t *claims = document_parse(input);
    if (claims)
        read_claims(arena, claims);
    return 0;
}
