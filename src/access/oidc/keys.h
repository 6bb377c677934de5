/* access/oidc/keys.h: a provider's public keys, and checking a signature with them. */
#pragma once
#include "access/oidc/jwt.h"

enum {
    KEYS_MAX = 100
};

typedef struct Keys Keys; /* Never changed, so any thread may use it. */

/* Reads a JWK set. It leaves out keys that are not for signatures, too short or of another kind,
 * so there may be none left. */
MUST_USE bool keys_parse(Bytes json, Keys **out, Error *err);
void keys_free(Keys *keys);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Keys, keys_free)
size_t keys_count(const Keys *keys);

typedef enum {
    SIGNATURE_WRONG,
    SIGNATURE_KEY_UNKNOWN, /* Newer keys might tell. */
    SIGNATURE_GOOD,
} Signature;

Signature keys_verify(const Keys *keys, const Jwt *jwt);
