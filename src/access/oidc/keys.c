/* access/oidc/keys.c: dlo chooses the key and the algorithm, and cjose does the arithmetic. */
#include "access/oidc/keys.h"

#include "json/encode.h"

#include <cjose/cjose.h>
#include <openssl/err.h>
#include <string.h>

enum {
    /* The upper limits bound the time that one check takes. */
    MODULUS_BYTES_MIN = 2048 / 8,
    MODULUS_BYTES_MAX = 8192 / 8,
    EXPONENT_BYTES_MAX = 8,
    TRIES_MAX = 4,
};

typedef struct {
    const char *id;             /* Or NULL. */
    const char *curve;          /* NULL for RSA. */
    const Algorithm *algorithm; /* NULL when the provider ties it to none. */
    cjose_jwk_t *jwk;
} Key;

struct Keys {
    json_t *document; /* The texts point into it. */
    Key items[KEYS_MAX];
    size_t count;
};

static bool is_for_signatures(const json_t *entry)
{
    const json_t *use = json_object_get(entry, "use");
    const json_t *operations = json_object_get(entry, "key_ops");
    return (!use || document_lists(use, "sig")) &&
           (!operations || document_lists(operations, "verify"));
}

/* Without leading zeros. Empty when it is not a number in base64. */
static Bytes number_in(Arena *arena, const json_t *entry, const char *name)
{
    const char *text = document_text(entry, name);
    Bytes number = {0};
    if (!text || !base64_decode(arena, bytes_of_string(text), &number))
        return BYTES("");
    while (number.len > 0 && number.data[0] == 0)
        number = bytes_slice(number, 1, number.len);
    return number;
}

static cjose_jwk_t *import_rsa(Arena *arena, const json_t *entry)
{
    Bytes modulus = number_in(arena, entry, "n");
    Bytes exponent = number_in(arena, entry, "e");
    /* With an exponent of 1, anyone could sign. */
    if (modulus.len < MODULUS_BYTES_MIN || modulus.len > MODULUS_BYTES_MAX || exponent.len == 0 ||
        exponent.len > EXPONENT_BYTES_MAX || bytes_is(exponent, "\x01"))
        return NULL;
    cjose_jwk_rsa_keyspec spec = {
        .n = modulus.data, .nlen = modulus.len, .e = exponent.data, .elen = exponent.len};
    return cjose_jwk_create_RSA_spec(&spec, NULL);
}

static cjose_jwk_t *import_ec(Arena *arena, const json_t *entry, const char *curve)
{
    static const struct {
        const char *name;
        cjose_jwk_ec_curve id;
    } curves[] = {{"P-256", CJOSE_JWK_EC_P_256},
                  {"P-384", CJOSE_JWK_EC_P_384},
                  {"P-521", CJOSE_JWK_EC_P_521}};
    Bytes x = number_in(arena, entry, "x");
    Bytes y = number_in(arena, entry, "y");
    for (size_t i = 0; x.len > 0 && y.len > 0 && i < G_N_ELEMENTS(curves); i++) {
        cjose_jwk_ec_keyspec spec = {
            .crv = curves[i].id, .x = x.data, .xlen = x.len, .y = y.data, .ylen = y.len};
        if (g_strcmp0(curve, curves[i].name) == 0)
            return cjose_jwk_create_EC_spec(&spec, NULL);
    }
    return NULL;
}

/* Its `jwk` is NULL when dlo cannot use it. */
static Key read_key(Arena *arena, const json_t *entry)
{
    const char *type = document_text(entry, "kty");
    Key key = {.id = document_text(entry, "kid"),
               .algorithm = algorithm_find(document_text(entry, "alg"))};
    if (!is_for_signatures(entry) || (json_object_get(entry, "alg") && !key.algorithm))
        return key;
    if (g_strcmp0(type, "RSA") == 0) {
        key.jwk = import_rsa(arena, entry);
    } else if (g_strcmp0(type, "EC") == 0) {
        key.curve = document_text(entry, "crv");
        key.jwk = import_ec(arena, entry, key.curve);
    }
    ERR_clear_error();
    return key;
}

bool keys_parse(Bytes json, Keys **out, Error *err)
{
    g_autoptr(Keys) keys = g_new0(Keys, 1);
    keys->document = document_parse(json);
    const json_t *entries = json_object_get(keys->document, "keys");
    if (!json_is_array(entries))
        return error_set(err, ERROR_CORRUPT, "the answer is not a JSON object with a list `keys`");
    if (json_array_size(entries) > KEYS_MAX)
        return error_set(err, ERROR_TOO_LARGE, "the answer has over %d keys", KEYS_MAX);
    g_autoptr(Arena) arena = arena_new();
    for (size_t i = 0; i < json_array_size(entries); i++) {
        Key key = read_key(arena, json_array_get(entries, i));
        if (key.jwk)
            keys->items[keys->count++] = key;
    }
    *out = g_steal_pointer(&keys);
    return true;
}

void keys_free(Keys *keys)
{
    if (!keys)
        return;
    for (size_t i = 0; i < keys->count; i++)
        cjose_jwk_release(keys->items[i].jwk);
    json_decref(keys->document);
    g_free(keys);
}

size_t keys_count(const Keys *keys)
{
    return keys->count;
}

static bool fits(const Key *key, const Jwt *jwt)
{
    return (!key->algorithm || key->algorithm == jwt->algorithm) &&
           g_strcmp0(key->curve, jwt->algorithm->curve) == 0 &&
           (!key->curve || jwt->signature_bytes == jwt->algorithm->signature_bytes);
}

static bool has_signed(const Key *key, const Jwt *jwt)
{
    cjose_jws_t *jws = cjose_jws_import((const char *)jwt->text.data, jwt->text.len, NULL);
    bool verified = jws && cjose_jws_verify(jws, key->jwk, NULL);
    cjose_jws_release(jws);
    /* What is left in OpenSSL's queue would fail the next TLS read on this thread. */
    ERR_clear_error();
    return verified;
}

Signature keys_verify(const Keys *keys, const Jwt *jwt)
{
    bool is_named = false;
    size_t tries = 0;
    for (const Key *key = keys->items; key < keys->items + keys->count; key++) {
        if (jwt->key_id && g_strcmp0(key->id, jwt->key_id) != 0)
            continue;
        is_named = jwt->key_id != NULL;
        if (fits(key, jwt) && tries++ < TRIES_MAX && has_signed(key, jwt))
            return SIGNATURE_GOOD;
    }
    return is_named ? SIGNATURE_WRONG : SIGNATURE_KEY_UNKNOWN;
}
