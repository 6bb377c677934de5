/* archive/backends/aws.c: the usual AWS_* variables, and trading a web-identity token for
 * credentials. */
#include "archive/backends/aws.h"

#include "archive/backends/xml.h"
#include "base/clock.h"
#include "base/thread.h"
#include "net/http_client.h"

#include <string.h>

#define RENEW_EARLY_US (5 * MINUTE_US)

struct AwsKeyring {
    const ArchiveConfig *config;
    pthread_mutex_t mutex;
    Arena *arena; /* Of `temporary`. */
    AwsCredentials temporary;
    int64_t expires_us;
};

/* An empty variable is not set. */
static const char *variable_or(const char *name, const char *fallback)
{
    const char *value = g_getenv(name);
    return value && *value != '\0' ? value : fallback;
}

const char *aws_region(const ArchiveConfig *config)
{
    return config->region
               ? config->region
               : variable_or("AWS_REGION", variable_or("AWS_DEFAULT_REGION", "us-east-1"));
}

const char *aws_endpoint(Arena *arena, const ArchiveConfig *config, const char *service)
{
    const char *region = aws_region(config);
    const char *amazon = arena_printf(arena, "https://%s.%s.amazonaws.com%s", service, region,
                                      g_str_has_prefix(region, "cn-") ? ".cn" : "");
    const char *shared = variable_or("AWS_ENDPOINT_URL", amazon);
    const char *url = config->endpoint;
    if (g_str_equal(service, "sts"))
        url = variable_or("AWS_ENDPOINT_URL_STS", shared);
    else if (!url)
        url = variable_or("AWS_ENDPOINT_URL_S3", shared);
    return arena_copy(arena, url, strlen(url) - (g_str_has_suffix(url, "/") ? 1 : 0));
}

AwsKeyring *aws_keyring_new(const ArchiveConfig *config)
{
    AwsKeyring *keyring = g_new(AwsKeyring, 1);
    *keyring = (AwsKeyring){.config = config, .mutex = PTHREAD_MUTEX_INITIALIZER};
    return keyring;
}

void aws_keyring_free(AwsKeyring *keyring)
{
    arena_free(keyring->arena);
    g_free(keyring);
}

static void add_field(GString *form, const char *name, const char *value)
{
    if (!value)
        return;
    g_string_append_printf(form, "&%s=", name);
    g_string_append_uri_escaped(form, value, NULL, false);
}

/* The file is read each time, because Kubernetes replaces the token in it. */
static bool ask_sts(const AwsKeyring *keyring, const char *token_path, Arena *arena,
                    HttpAnswer *answer, Error *err)
{
    g_autofree char *token = NULL;
    g_autoptr(GError) error = NULL;
    if (!g_file_get_contents(token_path, &token, NULL, &error))
        return error_set(err, ERROR_CONFLICT, "%s", error->message);
    g_autoptr(GString) form = g_string_new("Action=AssumeRoleWithWebIdentity&Version=2011-06-15");
    add_field(form, "RoleArn", variable_or("AWS_ROLE_ARN", NULL));
    add_field(form, "RoleSessionName", variable_or("AWS_ROLE_SESSION_NAME", "dlo"));
    add_field(form, "WebIdentityToken", g_strstrip(token));
    HttpRequest request = {
        .method = "POST",
        .url = arena_printf(arena, "%s/", aws_endpoint(arena, keyring->config, "sts")),
        .body = bytes_of(form->str, form->len),
        .timeout_us = 10 * SECOND_US,
        .answer_bytes_max = 1 << 20};
    g_autoptr(HttpClient) client = http_client_new();
    return http_client_send(client, &request, arena, answer, err);
}

static bool renew(AwsKeyring *keyring, const char *token_path, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    HttpAnswer answer;
    if (!ask_sts(keyring, token_path, arena, &answer, err))
        return false;
    AwsCredentials fresh = {xml_text(arena, answer.body, "AccessKeyId"),
                            xml_text(arena, answer.body, "SecretAccessKey"),
                            xml_text(arena, answer.body, "SessionToken")};
    const char *expiry = xml_text(arena, answer.body, "Expiration");
    if (answer.status != 200 || !fresh.key_id || !fresh.secret || !fresh.token || !expiry) {
        const char *code = xml_text(arena, answer.body, "Code");
        return error_set(err, answer.status >= 500 ? ERROR_UNAVAILABLE : ERROR_CONFLICT,
                         "STS answered %ld %.64s", answer.status, code ? code : "without any");
    }
    if (!time_parse(expiry, &keyring->expires_us, err))
        return false;
    arena_free(keyring->arena);
    keyring->arena = g_steal_pointer(&arena);
    keyring->temporary = fresh;
    return true;
}

bool aws_credentials(AwsKeyring *keyring, Arena *arena, AwsCredentials *out, Error *err)
{
    const ArchiveConfig *config = keyring->config;
    *out =
        (AwsCredentials){config->access_key_id, config->secret_access_key, config->session_token};
    if (!out->key_id)
        *out = (AwsCredentials){variable_or("AWS_ACCESS_KEY_ID", NULL),
                                variable_or("AWS_SECRET_ACCESS_KEY", NULL),
                                variable_or("AWS_SESSION_TOKEN", NULL)};
    if (out->key_id && out->secret)
        return true;
    const char *token_path = variable_or("AWS_WEB_IDENTITY_TOKEN_FILE", NULL);
    if (!token_path)
        return error_set(err, ERROR_CONFLICT,
                         "there are no credentials for S3: set archive.access_key_id, "
                         "AWS_ACCESS_KEY_ID or AWS_WEB_IDENTITY_TOKEN_FILE");
    LOCK(&keyring->mutex);
    if (clock_now_us() > keyring->expires_us - RENEW_EARLY_US && !renew(keyring, token_path, err))
        return error_wrap(err, "getting credentials for the web identity");
    *out = (AwsCredentials){arena_strdup(arena, keyring->temporary.key_id),
                            arena_strdup(arena, keyring->temporary.secret),
                            arena_strdup(arena, keyring->temporary.token)};
    return true;
}
