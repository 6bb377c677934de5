/* access/keys_test.c: tokens, key sets and a provider's document, whole and damaged. */
#include "access/oidc/keys.h"

#include "access/oidc/discovery.h"
#include "net/url.h"
#include "support/test.h"

#include <cjose/cjose.h>
#include <openssl/err.h>
#include <string.h>

#define CLAIMS "{\"sub\":\"ann\"}"
#define REFUSED (-1)

enum {
    RSA_KEY,
    OTHER_RSA_KEY,
    SHORT_RSA_KEY,
    P256_KEY,
    P384_KEY,
    P521_KEY,
    KEY_COUNT
};
static cjose_jwk_t *made[KEY_COUNT];

static char *quoted(Arena *arena, const char *text)
{
    return g_strdelimit(arena_strdup(arena, text), "'", '"');
}

/* The public key, with further members such as "'kid':'a'". */
static const char *entry(Arena *arena, int key, const char *members)
{
    char *json = cjose_jwk_to_json(made[key], false, NULL);
    const char *text = arena_printf(arena, "{%s,%s", quoted(arena, members), json + 1);
    free(json);
    return text;
}

static const char *sign(Arena *arena, const cjose_jwk_t *key, const char *algorithm, const char *id)
{
    cjose_header_t *header = cjose_header_new(NULL);
    cjose_header_set(header, "alg", algorithm, NULL);
    if (id)
        cjose_header_set(header, "kid", id, NULL);
    cjose_jws_t *jws = cjose_jws_sign(key, header, (const uint8_t *)CLAIMS, strlen(CLAIMS), NULL);
    const char *text = NULL;
    assert_true(jws && cjose_jws_export(jws, &text, NULL));
    text = arena_strdup(arena, text);
    cjose_jws_release(jws);
    cjose_header_release(header);
    return text;
}

static Bytes set_of(Arena *arena, const char *entries)
{
    return bytes_of_string(arena_printf(arena, "{\"keys\":[%s]}", entries));
}

/* A Signature, or REFUSED before any key is tried. */
static int judge(Bytes set, const char *token)
{
    g_autoptr(Keys) keys = NULL;
    g_auto(Jwt) jwt = {0};
    Error err;
    if (!keys_parse(set, &keys, &err) || !jwt_parse(bytes_of_string(token), &jwt, &err))
        return REFUSED;
    Signature signature = keys_verify(keys, &jwt);
    assert_int_equal(ERR_peek_error(), 0);
    return (int)signature;
}

static void a_key_verifies_only_what_it_is_for(void **state)
{
    static const struct {
        const char *algorithm, *id, *members;
        int signer, listed, outcome;
    } rows[] = {
        {"RS256", "a", "'kid':'a'", RSA_KEY, RSA_KEY, SIGNATURE_GOOD},
        {"RS384", "a", "'kid':'a','use':'sig'", RSA_KEY, RSA_KEY, SIGNATURE_GOOD},
        {"RS512", "a", "'kid':'a','alg':'RS512'", RSA_KEY, RSA_KEY, SIGNATURE_GOOD},
        {"PS256", "a", "'kid':'a','key_ops':['verify']", RSA_KEY, RSA_KEY, SIGNATURE_GOOD},
        {"PS384", NULL, "'kid':'a'", RSA_KEY, RSA_KEY, SIGNATURE_GOOD},
        {"PS512", NULL, "'use':'sig'", RSA_KEY, RSA_KEY, SIGNATURE_GOOD},
        {"ES256", "a", "'kid':'a'", P256_KEY, P256_KEY, SIGNATURE_GOOD},
        {"ES384", "a", "'kid':'a'", P384_KEY, P384_KEY, SIGNATURE_GOOD},
        {"ES512", "a", "'kid':'a'", P521_KEY, P521_KEY, SIGNATURE_GOOD},
        {"RS256", "a", "'kid':'a'", OTHER_RSA_KEY, RSA_KEY, SIGNATURE_WRONG},
        {"PS256", "a", "'kid':'a','alg':'RS256'", RSA_KEY, RSA_KEY, SIGNATURE_WRONG},
        {"ES256", "a", "'kid':'a'", P256_KEY, RSA_KEY, SIGNATURE_WRONG},
        {"RS256", "a", "'kid':'a'", RSA_KEY, P256_KEY, SIGNATURE_WRONG},
        {"ES256", "a", "'kid':'a'", P384_KEY, P384_KEY, SIGNATURE_WRONG},
        {"RS256", "b", "'kid':'a'", RSA_KEY, RSA_KEY, SIGNATURE_KEY_UNKNOWN},
        {"RS256", NULL, "'kid':'a'", OTHER_RSA_KEY, RSA_KEY, SIGNATURE_KEY_UNKNOWN},
        {"RS256", "a", "'kid':'a','use':'enc'", RSA_KEY, RSA_KEY, SIGNATURE_KEY_UNKNOWN},
        {"RS256", "a", "'kid':'a','alg':'RSA-OAEP'", RSA_KEY, RSA_KEY, SIGNATURE_KEY_UNKNOWN},
        {"RS256", "a", "'kid':'a','key_ops':['encrypt']", RSA_KEY, RSA_KEY, SIGNATURE_KEY_UNKNOWN},
        {"RS256", "a", "'kid':'a'", SHORT_RSA_KEY, SHORT_RSA_KEY, SIGNATURE_KEY_UNKNOWN},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        Bytes set = set_of(*state, entry(*state, rows[i].listed, rows[i].members));
        const char *token = sign(*state, made[rows[i].signer], rows[i].algorithm, rows[i].id);
        assert_row(i, judge(set, token), rows[i].outcome);
    }
}

static void an_odd_key_does_not_spoil_its_neighbours(void **state)
{
    const char *odd = quoted(*state, "7,{},{'kty':'OKP','kid':'a'},{'kty':'RSA','n':'!','e':''},"
                                     "{'kty':'EC','crv':'P-256','x':'AQ','y':'AQ','kid':'a'},"
                                     "{'kty':'oct','k':'AAAA','kid':'a'}");
    const char *entries =
        arena_printf(*state, "%s,%s,%s", odd, entry(*state, OTHER_RSA_KEY, "'kid':'a','use':'enc'"),
                     entry(*state, RSA_KEY, "'kid':'a'"));
    assert_int_equal(judge(set_of(*state, entries), sign(*state, made[RSA_KEY], "RS256", "a")),
                     SIGNATURE_GOOD);
}

static const char *encoded(Arena *arena, const char *json)
{
    g_autofree char *text = g_base64_encode((uint8_t *)quoted(arena, json), strlen(json));
    g_strdelimit(g_strdelimit(text, "+", '-'), "/", '_');
    return arena_copy(arena, text, strcspn(text, "="));
}

static void only_a_public_key_algorithm_in_a_plain_header_is_tried(void **state)
{
    static const char *const headers[] = {
        "{'alg':'none'}",
        "{'alg':'None'}",
        "{'alg':'HS256'}",
        "{'alg':'rs256'}",
        "{}",
        "[]",
        "{'alg':['RS256']}",
        "{'alg':'RS256\\u0000'}",
        "{'alg':'none','alg':'RS256'}",
        "{'alg':'RS256','crit':['b64']}",
    };
    Bytes set = set_of(*state, entry(*state, RSA_KEY, "'kid':'a'"));
    const char *good = sign(*state, made[RSA_KEY], "RS256", "a");
    for (size_t i = 0; i < G_N_ELEMENTS(headers); i++) {
        const char *header = encoded(*state, headers[i]);
        assert_row(i, judge(set, arena_printf(*state, "%s%s", header, strchr(good, '.'))), REFUSED);
        assert_row(i, judge(set, arena_printf(*state, "%s.e30.", header)), REFUSED);
    }
    const char *unsigned_token = arena_copy(*state, good, (size_t)(strrchr(good, '.') + 1 - good));
    assert_int_not_equal(judge(set, unsigned_token), SIGNATURE_GOOD);
    assert_int_equal(judge(set, arena_printf(*state, "%s.e30", good)), REFUSED);
    assert_int_equal(judge(set, arena_printf(*state, "%s==", good)), REFUSED);
}

static void input_past_a_limit_is_refused(void **state)
{
    g_auto(Jwt) jwt = {0};
    g_autoptr(Keys) keys = NULL;
    Error err;
    assert_false(jwt_parse(bytes_of_string(arena_printf(*state, "%016385d", 0)), &jwt, &err));
    assert_non_null(strstr(err.message, "over 16384 bytes"));
    const char *entries = "{}";
    for (int i = 0; i < KEYS_MAX; i++)
        entries = arena_printf(*state, "%s,{}", entries);
    assert_false(keys_parse(set_of(*state, entries), &keys, &err));
    assert_string_equal(err.message, "the answer has over 100 keys");
    assert_false(keys_parse(set_of(*state, arena_printf(*state, "%262144d", 1)), &keys, &err));
}

static const char *damaged(Arena *arena, GRand *random, const char *text)
{
    static const char alphabet[] = "AQgw09-_.=\"{}[],:\\ \xff";
    g_autoptr(GString) copy = g_string_new(text);
    for (int edits = g_rand_int_range(random, 1, 4); edits > 0; edits--) {
        gssize at = g_rand_int_range(random, 0, (int)copy->len);
        if (g_rand_boolean(random))
            g_string_erase(copy, at, 1);
        if (g_rand_boolean(random))
            g_string_insert_c(copy, at, alphabet[g_rand_int_range(random, 0, sizeof alphabet - 1)]);
    }
    return arena_strdup(arena, copy->str);
}

/* The signature's last character has spare bits, so only what it covers must be unchanged. */
static void damage_never_makes_other_claims_good(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(23);
    for (int i = 0; i < 600; i++) {
        g_autoptr(Arena) arena = arena_new();
        int key = i % 2 ? RSA_KEY : P256_KEY;
        Bytes set = set_of(arena, entry(arena, key, "'kid':'a'"));
        const char *good = sign(arena, made[key], i % 2 ? "RS256" : "ES256", "a");
        const char *token = damaged(arena, random, good);
        if (judge(set, token) == SIGNATURE_GOOD)
            assert_row((size_t)i, strncmp(token, good, strlen(good) - 2), 0);
        const char *other = entry(arena, i % 2 ? OTHER_RSA_KEY : P384_KEY, "'kid':'a'");
        Bytes broken = set_of(arena, damaged(arena, random, other));
        assert_int_not_equal(judge(broken, good), SIGNATURE_GOOD);
    }
}

static void secrets_go_only_to_https_or_loopback(void **state)
{
    static const char *const rows[][2] = {
        {"https://id.test/realms/a%20b?p=1", "https://id.test"},
        {"https://[2001:db8::1]:8443", "https://[2001:db8::1]:8443"},
        {"http://127.0.0.1:80/", "http://127.0.0.1:80"},
        {"http://localhost", "http://localhost"},
        {"http://[::1]:1/a", "http://[::1]:1"},
        {"http://id.test", NULL},
        {"http://127.0.0.1.id.test", NULL},
        {"http://127.0.0.256", NULL},
        {"http://localhost@id.test", NULL},
        {"https://ann:pw@id.test", NULL},
        {"https://id.test;script-src", NULL},
        {"https://*.test", NULL},
        {"https://id.test/\n", NULL},
        {"https://id.test/#a", NULL},
        {"javascript:alert(1)", NULL},
        {"", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        assert_row(i, g_strcmp0(url_private_origin(*state, rows[i][0]), rows[i][1]), 0);
}

#define DOCUMENT "{'issuer':'https://id.test','jwks_uri':'https://id.test/k'"

static void a_provider_must_be_who_the_config_says(void **state)
{
    static const char *const rows[][2] = {
        {"<html>", "the answer is not a JSON object with an `issuer`"},
        {"{'issuer':'https://id.test/\\n'}",
         "it calls itself \"https://id.test/?\", and `issuer` must be the same"},
        {DOCUMENT "}", "it names no token_endpoint"},
        {DOCUMENT ",'token_endpoint':'http://id.test/t'}",
         "its token_endpoint is not a plain https URL"},
        {DOCUMENT ",'token_endpoint':'http://127.0.0.1/t'}",
         "its token_endpoint is not a plain https URL"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        Error err;
        assert_false(discovery_parse(*state, "https://id.test",
                                     bytes_of_string(quoted(*state, rows[i][0])), &(Discovery){0},
                                     &err));
        assert_string_equal(err.message, rows[i][1]);
    }
}

static void a_document_gives_the_scope_and_origins_fit_for_a_header(void **state)
{
    const char *json =
        quoted(*state, DOCUMENT ",'token_endpoint':'https://t.test/t','revocation_endpoint':"
                                "'https://r.test/r','scopes_supported':['phone','groups']}");
    Discovery found;
    Error err;
    assert_ok(discovery_parse(*state, "https://id.test", bytes_of_string(json), &found, &err));
    assert_string_equal(discovery_origins(*state, NULL, &found), "https://t.test https://r.test");
    assert_string_equal(discovery_scope(*state, &found, (TextList){0}), "openid groups");
    TextList chosen = {(const char *[]){"a", "openid"}, 2};
    assert_string_equal(discovery_scope(*state, &found, chosen), "openid a");

    g_autoptr(GRand) random = g_rand_new_with_seed(23);
    for (int i = 0; i < 2000; i++)
        if (discovery_parse(*state, "https://id.test",
                            bytes_of_string(damaged(*state, random, json)), &found, &err))
            assert_true(g_regex_match_simple("^(https://[\\w.:-]+ ?){1,2}$",
                                             discovery_origins(*state, NULL, &found), 0, 0));
}

int main(void)
{
    made[RSA_KEY] = cjose_jwk_create_RSA_random(2048, NULL, 0, NULL);
    made[OTHER_RSA_KEY] = cjose_jwk_create_RSA_random(2048, NULL, 0, NULL);
    made[SHORT_RSA_KEY] = cjose_jwk_create_RSA_random(1024, NULL, 0, NULL);
    made[P256_KEY] = cjose_jwk_create_EC_random(CJOSE_JWK_EC_P_256, NULL);
    made[P384_KEY] = cjose_jwk_create_EC_random(CJOSE_JWK_EC_P_384, NULL);
    made[P521_KEY] = cjose_jwk_create_EC_random(CJOSE_JWK_EC_P_521, NULL);
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_key_verifies_only_what_it_is_for),
        ARENA_TEST(an_odd_key_does_not_spoil_its_neighbours),
        ARENA_TEST(only_a_public_key_algorithm_in_a_plain_header_is_tried),
        ARENA_TEST(input_past_a_limit_is_refused),
        ARENA_TEST(damage_never_makes_other_claims_good),
        ARENA_TEST(secrets_go_only_to_https_or_loopback),
        ARENA_TEST(a_provider_must_be_who_the_config_says),
        ARENA_TEST(a_document_gives_the_scope_and_origins_fit_for_a_header),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    for (size_t i = 0; i < KEY_COUNT; i++)
        cjose_jwk_release(made[i]);
    return failures;
}
