/* net/aws/credentials.c: which source is asked, and when it is asked again. */
#include "net/aws/credentials.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/thread.h"
#include "net/aws/environment.h"

#define RENEW_EARLY_US (5 * MINUTE_US)
#define RETRY_US (10 * SECOND_US)

struct AwsKeyring {
    const char *region;
    atomic_bool *stopping;
    pthread_mutex_t mutex;
    Arena *arena; /* Of `temporary`. */
    AwsCredentials temporary;
    int64_t renew_at_us;
};

AwsKeyring *aws_keyring_new(const char *region, atomic_bool *stopping)
{
    AwsKeyring *keyring = g_new(AwsKeyring, 1);
    *keyring =
        (AwsKeyring){.region = region, .stopping = stopping, .mutex = PTHREAD_MUTEX_INITIALIZER};
    return keyring;
}

void aws_keyring_free(AwsKeyring *keyring)
{
    if (!keyring)
        return;
    arena_free(keyring->arena);
    g_free(keyring);
}

/* A source that is set and fails is an error: the next one could be another role's. */
static bool ask_source(const AwsKeyring *keyring, Arena *arena, AwsCredentials *out, Error *err)
{
    if (aws_has_web_identity())
        return aws_ask_sts(keyring->region, keyring->stopping, arena, out, err) ||
               error_wrap(err, "getting credentials for the web identity");
    if (aws_has_container())
        return aws_ask_container(keyring->stopping, arena, out, err) ||
               error_wrap(err, "getting the container's credentials");
    return error_set(err, ERROR_CONFLICT,
                     "there are no AWS credentials: set AWS_ACCESS_KEY_ID and "
                     "AWS_SECRET_ACCESS_KEY, or give dlo's pod or ECS task a role");
}

static bool renew(AwsKeyring *keyring, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    AwsCredentials fresh = {0};
    bool renewed = ask_source(keyring, arena, &fresh, err);
    int64_t now_us = clock_now_us();
    if (renewed) {
        arena_free(keyring->arena);
        keyring->arena = g_steal_pointer(&arena);
        keyring->temporary = fresh;
        keyring->renew_at_us =
            fresh.expires_us - CLAMP((fresh.expires_us - now_us) / 2, 0, RENEW_EARLY_US);
        return true;
    }
    if (now_us >= keyring->temporary.expires_us)
        return false;
    log_warn("AWS credentials were not renewed; the old ones still hold",
             LOG_TEXT("until", time_format(arena, keyring->temporary.expires_us)),
             LOG_TEXT("error", err->message));
    keyring->renew_at_us = now_us + MIN(RETRY_US, (keyring->temporary.expires_us - now_us) / 2);
    return true;
}

bool aws_credentials(AwsKeyring *keyring, Arena *arena, AwsCredentials *out, Error *err)
{
    AwsCredentials fixed = {aws_variable("AWS_ACCESS_KEY_ID"),
                            aws_variable("AWS_SECRET_ACCESS_KEY"),
                            aws_variable("AWS_SESSION_TOKEN"), INT64_MAX};
    if (fixed.key_id && fixed.secret) {
        *out = fixed;
        return true;
    }
    LOCK(&keyring->mutex);
    if (clock_now_us() >= keyring->renew_at_us && !renew(keyring, err))
        return false;
    const AwsCredentials *kept = &keyring->temporary;
    *out = (AwsCredentials){arena_strdup(arena, kept->key_id), arena_strdup(arena, kept->secret),
                            arena_strdup(arena, kept->token), kept->expires_us};
    return true;
}
