/* net/aws/msk.c: a URL, presigned with Signature Version 4, that only the broker ever reads.
 * libcurl signs only the headers of a request that it sends. */
#include "net/aws/msk.h"

#include "base/clock.h"

#include <string.h>

#define ALGORITHM "AWS4-HMAC-SHA256"

enum {
    LIFE_S = 900,
    SHA256_BYTES = 32,
};

static Bytes hmac(Arena *arena, Bytes key, const char *text)
{
    g_autoptr(GHmac) state = g_hmac_new(G_CHECKSUM_SHA256, key.data, key.len);
    Bytes digest = {SHA256_BYTES, ARENA_NEW(arena, uint8_t, SHA256_BYTES)};
    g_hmac_update(state, (const guchar *)text, -1);
    g_hmac_get_digest(state, digest.data, &digest.len);
    return digest;
}

static const char *signature_of(Arena *arena, const char *secret, const char *time,
                                const char *scope, const char *host, const char *query)
{
    g_autofree char *body_hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, "", 0);
    const char *request =
        arena_printf(arena, "GET\n/\n%s\nhost:%s\n\nhost\n%s", query, host, body_hash);
    g_autofree char *request_hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, request, -1);
    Bytes key = bytes_of_string(arena_printf(arena, "AWS4%s", secret));
    g_auto(GStrv) steps = g_strsplit(scope, "/", 0);
    for (char **step = steps; *step; step++)
        key = hmac(arena, key, *step);
    const char *text = arena_printf(arena, ALGORITHM "\n%s\n%s\n%s", time, scope, request_hash);
    return bytes_to_hex(arena, hmac(arena, key, text));
}

BearerToken msk_token(Arena *arena, const AwsCredentials *credentials, const char *region,
                      int64_t now_us)
{
    int64_t now_s = now_us / SECOND_US;
    g_autoptr(GDateTime) now = g_date_time_new_from_unix_utc(now_s);
    g_autofree char *time = g_date_time_format(now, "%Y%m%dT%H%M%SZ");
    const char *scope = arena_printf(arena, "%.8s/%s/kafka-cluster/aws4_request", time, region);
    /* Amazon's signers name this host in every partition, China's too. */
    const char *host = arena_printf(arena, "kafka.%s.amazonaws.com", region);

    /* What is signed is sorted by name. */
    g_autoptr(GString) query = g_string_new("Action=kafka-cluster%3AConnect");
    form_append(query, "X-Amz-Algorithm", ALGORITHM);
    form_append(query, "X-Amz-Credential",
                arena_printf(arena, "%s/%s", credentials->key_id, scope));
    form_append(query, "X-Amz-Date", time);
    form_append(query, "X-Amz-Expires", arena_printf(arena, "%d", LIFE_S));
    form_append(query, "X-Amz-Security-Token", credentials->token);
    form_append(query, "X-Amz-SignedHeaders", "host");
    form_append(query, "X-Amz-Signature",
                signature_of(arena, credentials->secret, time, scope, host, query->str));
    form_append(query, "User-Agent", "dlo/" DLO_VERSION);

    const char *url = arena_printf(arena, "https://%s/?%s", host, query->str);
    g_autofree char *text = g_base64_encode((const guchar *)url, strlen(url));
    g_strdelimit(g_strdelimit(text, "+", '-'), "/", '_');
    return (BearerToken){arena_copy(arena, text, strcspn(text, "=")),
                         MIN((now_s + LIFE_S) * SECOND_US, credentials->expires_us)};
}

const char *msk_region_of(Arena *arena, const char *host)
{
    g_autofree char *lower = g_ascii_strdown(host, -1);
    g_auto(GStrv) parts = g_regex_split_simple(
        "\\.kafka(?:-serverless)?\\.([a-z0-9-]+)\\.amazonaws\\.com(?:\\.cn)?\\.?$", lower, 0, 0);
    return g_strv_length(parts) > 1 ? arena_strdup(arena, parts[1]) : NULL;
}
