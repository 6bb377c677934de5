/* access/auth.c: finding a token, and the order of the roles. */
#include "access/auth.h"

#include "access/token.h"

enum {
    ACTOR_BYTES_MAX = 64
};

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

bool auth_identify(const Config *config, Credentials credentials, Arena *arena, Caller *out,
                   Error *err)
{
    Bytes bearer = bearer_token(credentials.authorization);
    const char *hash = bearer.len > 0 ? token_hash(arena, bearer) : NULL;
    out->has_token = config->tokens.count > 0;
    if (!out->has_token) {
        Bytes actor = bytes_slice(credentials.actor, 0, ACTOR_BYTES_MAX);
        out->actor = actor.len > 0 ? bytes_to_text(arena, actor) : "anonymous";
        out->role = ROLE_ADMIN;
        return true;
    }
    if (!hash)
        return error_set(err, ERROR_UNAUTHENTICATED,
                         "this server needs a token, sent as \"authorization: Bearer TOKEN\"");
    const TokenConfig *token = token_with_hash(config, hash);
    if (!token)
        return error_set(err, ERROR_UNAUTHENTICATED, "this server does not know the token");
    out->actor = arena_strdup(arena, token->name);
    out->role = token->role;
    out->scope = scope_of_teams(arena, &config->teams, token->teams);
    return true;
}

bool role_may_call(Role role, Role least)
{
    /* The one exception to their order: those who change nothing do not report. */
    bool only_reads = role == ROLE_VIEWER || role == ROLE_SUPPORT;
    return role >= least && !(only_reads && least == ROLE_REPORTER);
}
