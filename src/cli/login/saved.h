/* cli/login/saved.h: a login, kept in a file that only its user can read. Each server has its own.
 */
#pragma once
#include "access/oidc/offer.h"

typedef struct {
    const char *server; /* HOST:PORT */
    bool uses_tls;
    Offer offer; /* Without its scopes. */
    const char *token_url;
    const char *revocation_url; /* Or NULL. */
    const char *ca_file;        /* Of the provider; or NULL. */
    const char *token;
    const char *refresh_token; /* Or NULL. */
    /* By this machine's clock, which need not agree with the provider's. */
    int64_t renew_us;
    int64_t expires_us;
} Login;

const char *login_path(Arena *arena, const char *server);
/* Fails with ERROR_NOT_FOUND when there is none. */
MUST_USE bool login_load(Arena *arena, const char *server, Login *out, Error *err);
MUST_USE bool login_save(const Login *login, Error *err);
MUST_USE bool login_remove(const char *server, Error *err);
/* Pure. */
MUST_USE bool login_parse(Arena *arena, Bytes json, Login *out, Error *err);

/* Keeps other dlo commands from changing a login, until the end of the block:
 * g_auto(LoginLock) lock = login_lock(); */
typedef int LoginLock;
LoginLock login_lock(void);
void login_unlock(LoginLock lock);
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(LoginLock, login_unlock, -1)
