/* cli/login/grants.h: getting a login's tokens from the provider, and giving them back. A failure
 * is ERROR_UNAVAILABLE when another try may help. */
#pragma once
#include "cli/login/saved.h"

/* One run of the device flow (RFC 8628). */
typedef struct {
    const char *url;          /* Where the person signs on. */
    const char *complete_url; /* The same with the code in it; or NULL. */
    const char *user_code;
    const char *device_code;
    const char *verifier;
    int64_t interval_us;
    int64_t lifetime_us;
} DeviceGrant;

MUST_USE bool grant_begin(Arena *arena, const Login *login, const Discovery *discovery,
                          DeviceGrant *out, Error *err);
/* Waits until the person has answered, and gives `login` its tokens. */
MUST_USE bool grant_await(Arena *arena, const DeviceGrant *grant, Login *login, Error *err);
MUST_USE bool grant_refresh(Arena *arena, Login *login, Error *err);
MUST_USE bool grant_revoke(const Login *login, Error *err);

/* Pure. These read the provider's answers. */
MUST_USE bool grant_read_device(Arena *arena, Bytes answer, DeviceGrant *out, Error *err);
MUST_USE bool grant_read_tokens(Arena *arena, Bytes answer, int64_t asked_us, Login *login,
                                Error *err);
