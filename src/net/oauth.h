/* net/oauth.h: an access token by OAuth 2's client credentials grant (RFC 6749, 4.4). */
#pragma once
#include "net/login_request.h"

typedef struct {
    const char *token_url;
    const char *id;
    const char *secret;
    const char *scope;       /* Or NULL. */
    const char *authorities; /* As in HttpRequest. */
} OauthClient;

/* Fails as login_request.h says. */
MUST_USE bool oauth_ask_token(const OauthClient *client, atomic_bool *stopping, Arena *arena,
                              BearerToken *out, Error *err);
/* Reads the answer to a request that was sent at `asked_us`. Pure. */
MUST_USE bool oauth_read_token(Arena *arena, Bytes answer, int64_t asked_us, BearerToken *out,
                               Error *err);
