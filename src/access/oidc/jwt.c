/* access/oidc/jwt.c: splitting a token, and the algorithms that it may name. */
#include "access/oidc/jwt.h"

#include "base/clock.h"
#include "json/encode.h"

#define LAST_SECOND 253402300799.0

enum {
    PARTS = 3
};

/* No `none`, and no HMAC: its secret would be the provider's public key. */
static const Algorithm algorithms[] = {
    {.name = "RS256"},      {.name = "RS384"},      {.name = "RS512"},
    {.name = "PS256"},      {.name = "PS384"},      {.name = "PS512"},
    {"ES256", "P-256", 64}, {"ES384", "P-384", 96}, {"ES512", "P-521", 132},
};

const Algorithm *algorithm_find(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(algorithms); i++)
        if (g_strcmp0(algorithms[i].name, name) == 0)
            return &algorithms[i];
    return NULL;
}

static bool decode_parts(Arena *arena, Bytes text, Bytes parts[PARTS])
{
    size_t count = 0;
    size_t start = 0;
    for (size_t i = 0; i <= text.len; i++) {
        uint8_t byte = i < text.len ? text.data[i] : '.';
        if (g_ascii_isalnum(byte) || byte == '-' || byte == '_')
            continue;
        if (byte != '.' || count == PARTS ||
            !base64_decode(arena, bytes_slice(text, start, i), &parts[count++]))
            return false;
        start = i + 1;
    }
    return count == PARTS;
}

bool jwt_parse(Bytes text, Jwt *out, Error *err)
{
    if (text.len > JWT_BYTES_MAX)
        return error_set(err, ERROR_UNAUTHENTICATED,
                         "the token has over %d bytes: have the provider put fewer groups in it",
                         JWT_BYTES_MAX);
    g_autoptr(Arena) arena = arena_new();
    Bytes parts[PARTS];
    if (decode_parts(arena, text, parts)) {
        out->header = document_parse(parts[0]);
        out->claims = document_parse(parts[1]);
        out->signature_bytes = parts[2].len;
    }
    if (!out->header || !out->claims)
        return error_set(err, ERROR_UNAUTHENTICATED,
                         "this server does not know the token, and it is not a signed JWT");
    out->text = text;
    out->key_id = document_text(out->header, "kid");
    out->algorithm = algorithm_find(document_text(out->header, "alg"));
    if (!out->algorithm)
        return error_set(err, ERROR_UNAUTHENTICATED,
                         "the token's algorithm is not one that dlo takes: have the provider sign "
                         "with RS256, PS256 or ES256, or their longer forms");
    return !json_object_get(out->header, "crit") ||
           error_set(err, ERROR_UNAUTHENTICATED, "the token needs an extension that dlo lacks");
}

void jwt_clear(Jwt *jwt)
{
    json_decref(jwt->header);
    json_decref(jwt->claims);
    *jwt = (Jwt){0};
}

bool jwt_time(const json_t *claims, const char *name, int64_t *out_us)
{
    const json_t *claim = json_object_get(claims, name);
    double seconds = json_number_value(claim);
    if (!json_is_number(claim) || seconds < 0 || seconds > LAST_SECOND)
        return false;
    *out_us = (int64_t)seconds * SECOND_US;
    return true;
}
