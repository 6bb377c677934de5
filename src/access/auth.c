/* access/auth.c: finding who has a token, making calls wait, and the order of the roles. */
#include "access/auth.h"

#include "access/oidc/person.h"
#include "access/oidc/provider.h"
#include "access/slowdown.h"
#include "access/token.h"
#include "base/clock.h"
#include "base/log.h"

#include <stdatomic.h>

#define KEYS_PATIENCE_US (5 * SECOND_US)

enum {
    ACTOR_BYTES_MAX = 64,
    /* For each reason. Further calls are answered at once. */
    WAITING_MAX = 64,
};

struct Auth {
    Provider *provider;
    Slowdown *slowdown;
    atomic_int waiting[AUTH_AWAITS_REFUSAL + 1];
};

Auth *auth_start(LiveConfig *live)
{
    Auth *auth = g_new0(Auth, 1);
    auth->provider = provider_start(live);
    auth->slowdown = slowdown_new();
    return auth;
}

void auth_stop(Auth *auth)
{
    if (!auth)
        return;
    provider_stop(auth->provider);
    slowdown_free(auth->slowdown);
    g_free(auth);
}

Provider *auth_provider(const Auth *auth)
{
    return auth->provider;
}

static void begin_wait(Auth *auth, AuthWait *wait, AuthWaitReason reason, int64_t longest_us)
{
    g_assert(wait->reason == AUTH_NOT_WAITING);
    wait->reason = reason;
    wait->until_us = clock_steady_us() + longest_us;
    if (++auth->waiting[reason] > WAITING_MAX)
        auth_end_wait(auth, wait);
}

void auth_end_wait(Auth *auth, AuthWait *wait)
{
    if (wait->reason != AUTH_NOT_WAITING)
        auth->waiting[wait->reason]--;
    wait->reason = AUTH_NOT_WAITING;
}

bool auth_is_waiting(Auth *auth, AuthWait *wait)
{
    if (clock_steady_us() >= wait->until_us ||
        (wait->reason == AUTH_AWAITS_KEYS && provider_has_tried(auth->provider, wait->fetch)))
        auth_end_wait(auth, wait);
    return wait->reason != AUTH_NOT_WAITING;
}

/* Timing can tell only about the hash, which leads to no token. */
static const TokenConfig *token_with_hash(const Config *config, const char *hash)
{
    for (size_t i = 0; i < config->tokens.count; i++)
        if (g_str_equal(config->tokens.items[i].sha256, hash))
            return &config->tokens.items[i];
    return NULL;
}

/* Empty when the header holds none. */
static Bytes bearer_token(Bytes authorization)
{
    Bytes scheme = BYTES("bearer ");
    if (authorization.len <= scheme.len ||
        g_ascii_strncasecmp((char *)authorization.data, (char *)scheme.data, scheme.len) != 0)
        return BYTES("");
    Bytes token = bytes_slice(authorization, scheme.len, authorization.len);
    while (bytes_has_prefix(token, " "))
        token = bytes_slice(token, 1, token.len);
    return token;
}

static bool identify_token(const Config *config, const TokenConfig *token, Arena *arena,
                           Caller *out, Error *err)
{
    if (token->expires && clock_now_us() >= token->expires_us)
        return error_set(err, ERROR_UNAUTHENTICATED, "the token \"%s\" expired at %s", token->name,
                         time_format(arena, token->expires_us));
    out->actor = arena_strdup(arena, token->name);
    out->subject = out->actor;
    out->role = token->role;
    out->scope = scope_of_teams(arena, &config->teams, token->teams);
    return true;
}

/* A token is refused for its key only once the provider has been asked after the token came. */
static bool lack_key(Auth *auth, AuthWait *wait, Error *err)
{
    if (wait->fetch == 0) {
        wait->fetch = provider_ask_fetch(auth->provider);
        begin_wait(auth, wait, AUTH_AWAITS_KEYS, KEYS_PATIENCE_US);
    } else if (provider_has_fetched(auth->provider, wait->fetch)) {
        return error_set(err, ERROR_UNAUTHENTICATED,
                         "the token is signed by a key that the provider does not list");
    }
    /* The reason may name hosts, and anyone can get this answer. */
    return error_set(err, ERROR_UNAVAILABLE,
                     "dlo cannot get the token's key from the sign-on provider; its log says why. "
                     "Try again, or use a static token");
}

static bool identify_person(Auth *auth, const Config *config, Bytes bearer, AuthWait *wait,
                            Arena *arena, Caller *out, Error *err)
{
    g_auto(Jwt) jwt = {0};
    if (!jwt_parse(bearer, &jwt, err) || !person_check_issuer(&config->oidc, jwt.claims, err))
        return false;
    g_autoptr(ProviderView) view = provider_view(auth->provider, config->oidc.issuer);
    switch (view ? keys_verify(view->keys, &jwt) : SIGNATURE_KEY_UNKNOWN) {
    case SIGNATURE_GOOD:
        return person_identify(config, jwt.claims, clock_now_us(), arena, out, err);
    case SIGNATURE_KEY_UNKNOWN:
        return lack_key(auth, wait, err);
    default:
        return error_set(err, ERROR_UNAUTHENTICATED, "the token's signature is wrong");
    }
}

static bool identify_bearer(Auth *auth, const Config *config, Bytes bearer, AuthWait *wait,
                            Arena *arena, Caller *out, Error *err)
{
    const TokenConfig *token = token_with_hash(config, token_hash(arena, bearer));
    if (token)
        return identify_token(config, token, arena, out, err);
    if (config->oidc.issuer && bytes_contain(bearer, BYTES(".")))
        return identify_person(auth, config, bearer, wait, arena, out, err);
    return error_set(err, ERROR_UNAUTHENTICATED, "this server does not know the token");
}

static void count_failure(Auth *auth, Bytes source, AuthWait *wait, Arena *arena, const Error *err)
{
    wait->was_counted = true;
    Delay delay = slowdown_count(auth->slowdown, source, clock_steady_us());
    if (delay.is_first)
        log_warn("sign-ins keep failing, so their refusals are slowed",
                 LOG_TEXT("from", bytes_to_text(arena, source)), LOG_TEXT("error", err->message));
    if (delay.length_us > 0)
        begin_wait(auth, wait, AUTH_AWAITS_REFUSAL, delay.length_us);
}

bool auth_identify(Auth *auth, const Config *config, Credentials credentials, AuthWait *wait,
                   Arena *arena, Caller *out, Error *err)
{
    out->has_token = !config_is_anonymous(config);
    if (!out->has_token) {
        Bytes actor = bytes_slice(credentials.actor, 0, ACTOR_BYTES_MAX);
        out->actor = actor.len > 0 ? bytes_to_text(arena, actor) : "anonymous";
        out->subject = out->actor;
        out->role = ROLE_ADMIN;
        return true;
    }
    Bytes bearer = bearer_token(credentials.authorization);
    if (bearer.len == 0)
        return error_set(err, ERROR_UNAUTHENTICATED,
                         "this server needs a token, sent as \"authorization: Bearer TOKEN\"");
    if (identify_bearer(auth, config, bearer, wait, arena, out, err))
        return true;
    if (err->code == ERROR_UNAUTHENTICATED && !wait->was_counted)
        count_failure(auth, credentials.source, wait, arena, err);
    return false;
}

bool role_may_call(Role role, Role least)
{
    /* The one exception to their order: those who change nothing do not report. */
    bool only_reads = role == ROLE_VIEWER || role == ROLE_SUPPORT;
    return role >= least && !(only_reads && least == ROLE_REPORTER);
}
