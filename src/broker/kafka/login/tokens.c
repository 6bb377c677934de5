/* broker/kafka/login/tokens.c: tokens from an OAuth server, or signed for MSK. */
#include "broker/kafka/login/tokens.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/thread.h"
#include "broker/kafka/login/options.h"
#include "net/aws/credentials.h"
#include "net/aws/msk.h"

struct KafkaLogin {
    Arena *arena;
    const char *broker;
    LoginOptions options;
    AwsKeyring *keyring;
    atomic_bool stopping;
    BearerToken first; /* Until the handle has it. */
    int64_t half_life_us;
    pthread_mutex_t mutex;
    int64_t expires_us; /* Under the mutex, as is `failure`. */
    Error failure;      /* Of the last renewal; its code is 0 if that went well. */
};

static bool sign_for_msk(KafkaLogin *login, Arena *arena, BearerToken *out, Error *err)
{
    AwsCredentials credentials;
    if (!aws_credentials(login->keyring, arena, &credentials, err))
        return false;
    *out = msk_token(arena, &credentials, login->options.region, clock_now_us());
    return true;
}

static bool get_token(KafkaLogin *login, Arena *arena, BearerToken *out, Error *err)
{
    bool got = login->options.kind == LOGIN_MSK
                   ? sign_for_msk(login, arena, out, err)
                   : oauth_ask_token(&login->options.oauth, &login->stopping, arena, out, err);
    if (got && out->expires_us > clock_now_us())
        return true;
    if (got)
        error_set(err, ERROR_UNAVAILABLE, "it has expired already; check this machine's clock");
    if (err->code != ERROR_UNAVAILABLE)
        err->code = ERROR_UNAUTHENTICATED;
    return error_wrap(err, "getting a token for Kafka");
}

bool kafka_login_open(const BrokerConfig *broker, KafkaLogin **out, Error *err)
{
    g_autoptr(KafkaLogin) login = g_new(KafkaLogin, 1);
    *login = (KafkaLogin){.arena = arena_new(), .mutex = PTHREAD_MUTEX_INITIALIZER};
    login->broker = arena_strdup(login->arena, broker->name);
    if (!kafka_login_options(login->arena, broker, &login->options, err))
        return false;
    if (login->options.kind == LOGIN_BY_LIBRARY) {
        *out = NULL;
        return true;
    }
    if (login->options.kind == LOGIN_MSK)
        login->keyring = aws_keyring_new(login->options.region, &login->stopping);
    if (!get_token(login, login->arena, &login->first, err))
        return false;
    login->half_life_us = (clock_now_us() + login->first.expires_us) / 2;
    *out = g_steal_pointer(&login);
    return true;
}

int64_t kafka_login_half_life_us(const KafkaLogin *login)
{
    return login ? login->half_life_us : INT64_MAX;
}

void kafka_login_stop(KafkaLogin *login)
{
    if (login)
        login->stopping = true;
}

void kafka_login_free(KafkaLogin *login)
{
    if (!login)
        return;
    aws_keyring_free(login->keyring);
    arena_free(login->arena);
    g_free(login);
}

static bool hand_over(KafkaLogin *login, rd_kafka_t *handle, BearerToken token, Error *err)
{
    TextList extensions = login->options.extensions;
    char reason[256]; /* Never shown: it may quote the token. */
    /* The principal is only for librdkafka's log. The broker reads its own from the token. */
    return !rd_kafka_oauthbearer_set_token(handle, token.value, token.expires_us / MILLISECOND_US,
                                           "dlo", extensions.items, extensions.count, reason,
                                           sizeof reason) ||
           error_set(err, ERROR_UNAUTHENTICATED, "librdkafka did not take the token for Kafka");
}

void kafka_login_renew(KafkaLogin *login, rd_kafka_t *handle)
{
    g_autoptr(Arena) arena = arena_new();
    BearerToken token = login->first;
    login->first.value = NULL;
    Error err;
    bool renewed = (token.value || get_token(login, arena, &token, &err)) &&
                   hand_over(login, handle, token, &err);
    if (!renewed && !login->stopping) {
        log_warn("the login to Kafka was not renewed", LOG_TEXT("broker", login->broker),
                 LOG_TEXT("error", err.message));
        rd_kafka_oauthbearer_set_token_failure(handle, err.message);
    }
    LOCK(&login->mutex);
    login->failure = renewed ? (Error){0} : err;
    if (renewed)
        login->expires_us = token.expires_us;
}

bool kafka_login_check(KafkaLogin *login, Error *err)
{
    if (!login)
        return true;
    LOCK(&login->mutex);
    if (!login->failure.code || clock_now_us() < login->expires_us)
        return true;
    *err = login->failure;
    return false;
}
