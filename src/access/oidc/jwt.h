/* access/oidc/jwt.h: the parts of a signed JSON Web Token. Nothing here checks the signature. */
#pragma once
#include "access/oidc/document.h"
#include "base/error.h"

enum {
    JWT_BYTES_MAX = 16 << 10
};

typedef struct {
    const char *name;
    const char *curve;      /* NULL for RSA. */
    size_t signature_bytes; /* With a curve. */
} Algorithm;

/* NULL for any but the public-key algorithms that dlo takes. */
const Algorithm *algorithm_find(const char *name);

typedef struct {
    Bytes text; /* Borrowed. */
    json_t *header;
    json_t *claims;
    const Algorithm *algorithm;
    const char *key_id; /* Or NULL. */
    size_t signature_bytes;
} Jwt;

/* Fails with ERROR_UNAUTHENTICATED. `out` starts zeroed, and needs jwt_clear either way. */
MUST_USE bool jwt_parse(Bytes text, Jwt *out, Error *err);
void jwt_clear(Jwt *jwt);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Jwt, jwt_clear)

/* False unless the claim is a time from 1970 to the year 9999. */
bool jwt_time(const json_t *claims, const char *name, int64_t *out_us);
