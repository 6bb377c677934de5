/* archive/backends/s3.c: an archive in an S3 bucket. libcurl signs a URL as it is written, so each
 * is built in canonical form: escaped with upper-case hex, its parameters sorted, each with a
 * value. */
#include "archive/backends/backend.h"
#include "base/clock.h"
#include "base/thread.h"
#include "net/aws/credentials.h"
#include "net/aws/environment.h"
#include "net/aws/xml.h"
#include "net/http_client.h"

#include <string.h>

enum {
    ATTEMPTS = 5,
    XML_BYTES_MAX = 4 << 20,
    /* A request may take a microsecond for each byte, beyond this. */
    TIMEOUT_S = 30,
};

typedef struct {
    Backend backend;
    AwsKeyring *keyring;
} S3;

typedef struct {
    const char *method;
    const char *name;  /* NULL for the bucket itself. */
    const char *query; /* In canonical form, from its question mark; or "". */
    Bytes body;
    size_t answer_bytes_max;
} S3Request;

static const char *escape(Arena *arena, const char *text, const char *kept)
{
    g_autofree char *escaped = g_uri_escape_string(text, kept, false);
    return arena_strdup(arena, escaped);
}

static const char *region_of(const ArchiveConfig *config)
{
    return config->region ? config->region : aws_region_or("us-east-1");
}

static const char *url_of(Arena *arena, const ArchiveConfig *config, const S3Request *request)
{
    const char *key =
        request->name ? arena_printf(arena, "/%s%s", config->prefix, request->name) : "";
    const char *endpoint = aws_endpoint(arena, "s3", region_of(config), config->endpoint);
    return arena_printf(arena, "%s/%s%s%s", endpoint, config->bucket, escape(arena, key, "/"),
                        request->query);
}

/* Buckets with object lock insist on it. */
static const char *content_md5(Arena *arena, Bytes body)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_MD5);
    uint8_t digest[16];
    size_t size = sizeof digest;
    g_checksum_update(checksum, body.data, (gssize)body.len);
    g_checksum_get_digest(checksum, digest, &size);
    g_autofree char *text = g_base64_encode(digest, size);
    return arena_printf(arena, "Content-MD5: %s", text);
}

static const char *const *headers_of(Arena *arena, const ArchiveConfig *config,
                                     const S3Request *request, const char *token)
{
    const char **headers = ARENA_NEW(arena, const char *, 6);
    size_t count = 0;
    g_autofree char *sha256 =
        g_compute_checksum_for_data(G_CHECKSUM_SHA256, request->body.data, request->body.len);
    headers[count++] = arena_printf(arena, "x-amz-content-sha256: %s", sha256);
    if (token)
        headers[count++] = arena_printf(arena, "x-amz-security-token: %s", token);
    if (!g_str_equal(request->method, "PUT"))
        return headers;
    headers[count++] = "Content-Type: application/octet-stream";
    headers[count++] = content_md5(arena, request->body);
    /* Manifests and filters are small and often read, which the cheaper classes charge for. */
    if (config->storage_class && g_str_has_suffix(request->name, ".zst"))
        headers[count++] = arena_printf(arena, "x-amz-storage-class: %s", config->storage_class);
    return headers;
}

static bool judge(Arena *arena, const HttpAnswer *answer, Error *err)
{
    if (answer->status / 100 == 2)
        return true;
    const char *code = xml_text(arena, answer->body, "Code");
    const char *message = xml_text(arena, answer->body, "Message");
    bool passes = answer->status >= 500 || answer->status == 429 || answer->status == 408 ||
                  g_strcmp0(code, "RequestTimeout") == 0;
    /* A 404 from a proxy, or for the bucket, does not say that the file is missing. */
    ErrorCode lasting = g_strcmp0(code, "NoSuchKey") == 0 ? ERROR_NOT_FOUND : ERROR_CONFLICT;
    return error_set(err, passes ? ERROR_UNAVAILABLE : lasting, "S3 answered %ld %.64s: %.200s",
                     answer->status, code ? code : "", message ? message : "no reason given");
}

static bool attempt(S3 *s3, const S3Request *request, Arena *arena, Bytes *out, Error *err)
{
    g_autoptr(HeldConfig) held = s3->backend.live ? live_config_hold(s3->backend.live) : NULL;
    const ArchiveConfig *config = held ? &held->config->archive : s3->backend.config;
    AwsCredentials credentials = {config->access_key_id, config->secret_access_key,
                                  config->session_token, INT64_MAX};
    if (!credentials.key_id && !aws_credentials(s3->keyring, arena, &credentials, err))
        return error_wrap(err, "S3");
    /* An error's answer must fit too. */
    size_t answer_bytes_max = MAX(request->answer_bytes_max, XML_BYTES_MAX);
    HttpRequest http = {.method = request->method,
                        .url = url_of(arena, config, request),
                        .headers = headers_of(arena, config, request, credentials.token),
                        .body = request->body,
                        .timeout_us =
                            TIMEOUT_S * SECOND_US + (int64_t)(request->body.len + answer_bytes_max),
                        .answer_bytes_max = answer_bytes_max,
                        .aws = {arena_printf(arena, "aws:amz:%s:s3", region_of(config)),
                                credentials.key_id, credentials.secret},
                        .stopping = &s3->backend.stopping};
    g_autoptr(HttpClient) client = http_client_new();
    HttpAnswer answer;
    if (!http_client_send(client, &http, arena, &answer, err))
        return error_wrap(err, "S3");
    *out = answer.body;
    return judge(arena, &answer, err);
}

/* Every request here can be repeated, so one in doubt is simply sent again. */
static bool send_request(Backend *backend, S3Request request, Arena *arena, Bytes *out, Error *err)
{
    for (unsigned failures = 1; !attempt((S3 *)backend, &request, arena, out, err); failures++) {
        if (err->code == ERROR_IN_DOUBT || err->code == ERROR_DEADLINE)
            err->code = ERROR_UNAVAILABLE;
        if (err->code != ERROR_UNAVAILABLE || failures == ATTEMPTS || backend->stopping)
            return false;
        g_usleep((gulong)backoff_us(failures, 200 * MILLISECOND_US, 2 * SECOND_US));
    }
    return true;
}

static bool s3_put(Backend *backend, const char *name, Bytes content, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Bytes answer;
    return send_request(backend, (S3Request){"PUT", name, "", content, 0}, arena, &answer, err);
}

static bool s3_get(Backend *backend, const char *name, size_t limit, Arena *arena, Bytes *out,
                   Error *err)
{
    return send_request(backend, (S3Request){"GET", name, "", {0}, limit}, arena, out, err) &&
           (out->len <= limit ||
            error_set(err, ERROR_TOO_LARGE, "it is larger than %zu bytes", limit));
}

static bool s3_remove(Backend *backend, const char *name, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Bytes answer;
    return send_request(backend, (S3Request){"DELETE", name, "", {0}, 0}, arena, &answer, err) ||
           err->code == ERROR_NOT_FOUND;
}

/* A file is a Key, and a folder a Prefix that ends with a slash. The answer repeats `prefix`. */
static bool add_names(Arena *arena, Bytes page, const char *element, const char *prefix,
                      TextList *names)
{
    TextList keys;
    if (!xml_texts(arena, page, element, &keys))
        return false;
    for (size_t i = 0; i < keys.count; i++) {
        if (!g_str_has_prefix(keys.items[i], prefix) || g_str_equal(keys.items[i], prefix))
            continue;
        const char *name = keys.items[i] + strlen(prefix);
        ARENA_APPEND(arena, names->items, names->count,
                     arena_copy(arena, name, strcspn(name, "/")));
    }
    return true;
}

static bool s3_list(Backend *backend, const char *folder, Arena *arena, TextList *out, Error *err)
{
    const char *prefix =
        arena_printf(arena, "%s%s%s", backend->config->prefix, folder, *folder ? "/" : "");
    const char *token = NULL;
    *out = (TextList){0};
    do {
        const char *query = arena_printf(
            arena, "?%sdelimiter=%%2F&list-type=2&prefix=%s",
            token ? arena_printf(arena, "continuation-token=%s&", escape(arena, token, NULL)) : "",
            escape(arena, prefix, NULL));
        Bytes page;
        if (!send_request(backend, (S3Request){"GET", NULL, query, {0}, 0}, arena, &page, err))
            return false;
        if (!xml_text(arena, page, "IsTruncated") || !add_names(arena, page, "Key", prefix, out) ||
            !add_names(arena, page, "Prefix", prefix, out))
            return error_set(err, ERROR_CONFLICT, "S3's answer is not a list of files");
        token = xml_text(arena, page, "NextContinuationToken");
    } while (token);
    return true;
}

static void s3_close(Backend *backend)
{
    aws_keyring_free(((S3 *)backend)->keyring);
    g_free(backend);
}

Backend *s3_open(const ArchiveConfig *config)
{
    static const BackendDriver driver = {s3_put, s3_get, s3_remove, s3_list, s3_close};
    S3 *s3 = g_new0(S3, 1);
    s3->backend.driver = &driver;
    s3->backend.config = config;
    s3->keyring = aws_keyring_new(region_of(config), &s3->backend.stopping);
    return &s3->backend;
}
