/* access/auth.c: the table of tokens, and the order of the roles. */
#include "access/auth.h"

#include "access/token.h"
#include "base/thread.h"

enum {
    ACTOR_BYTES_MAX = 64
};

struct Auth {
    pthread_mutex_t mutex;
    Arena *arena;
    GHashTable *tokens; /* TokenConfig by hash. */
};

static void copy_tokens(Auth *auth, const Config *config)
{
    g_hash_table_remove_all(auth->tokens);
    arena_free(auth->arena);
    auth->arena = arena_new();
    for (size_t i = 0; i < config->tokens.count; i++) {
        const TokenConfig *token = &config->tokens.items[i];
        TokenConfig *copy = ARENA_NEW(auth->arena, TokenConfig, 1);
        copy->name = arena_strdup(auth->arena, token->name);
        copy->role = token->role;
        g_hash_table_insert(auth->tokens, arena_strdup(auth->arena, token->sha256), copy);
    }
}

Auth *auth_new(const Config *config)
{
    Auth *auth = g_new(Auth, 1);
    *auth = (Auth){PTHREAD_MUTEX_INITIALIZER, NULL, g_hash_table_new(g_str_hash, g_str_equal)};
    copy_tokens(auth, config);
    return auth;
}

void auth_free(Auth *auth)
{
    if (!auth)
        return;
    g_hash_table_destroy(auth->tokens);
    arena_free(auth->arena);
    g_free(auth);
}

bool auth_replace_tokens(Auth *auth, const Config *config, Error *err)
{
    LOCK(&auth->mutex);
    if (config->tokens.count == 0 && g_hash_table_size(auth->tokens) > 0)
        return error_set(err, ERROR_INVALID,
                         "removing the last token would let everybody in, so it takes a restart");
    copy_tokens(auth, config);
    return true;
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

bool auth_identify(Auth *auth, Credentials credentials, Arena *arena, Caller *out, Error *err)
{
    Bytes bearer = bearer_token(credentials.authorization);
    const char *hash = bearer.len > 0 ? token_hash(arena, bearer) : NULL;
    LOCK(&auth->mutex);
    out->has_token = g_hash_table_size(auth->tokens) > 0;
    if (!out->has_token) {
        Bytes actor = bytes_slice(credentials.actor, 0, ACTOR_BYTES_MAX);
        out->actor = actor.len > 0 ? bytes_to_text(arena, actor) : "anonymous";
        out->role = ROLE_ADMIN;
        return true;
    }
    if (!hash)
        return error_set(err, ERROR_UNAUTHENTICATED,
                         "this server needs a token, sent as \"authorization: Bearer TOKEN\"");
    /* Timing can tell only about the hash, which leads to no token. */
    const TokenConfig *token = g_hash_table_lookup(auth->tokens, hash);
    if (!token)
        return error_set(err, ERROR_UNAUTHENTICATED, "this server does not know the token");
    out->actor = arena_strdup(arena, token->name);
    out->role = token->role;
    return true;
}

bool role_may_call(Role role, Role least)
{
    /* The one exception to their order: a viewer changes nothing, so it does not report. */
    return role >= least && !(role == ROLE_VIEWER && least == ROLE_REPORTER);
}
