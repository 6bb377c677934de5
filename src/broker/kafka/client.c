/* broker/kafka/client.c: opening and closing a handle, its log, and the words for its errors. */
#include "broker/kafka/client.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/thread.h"
#include "broker/kafka/login/tokens.h"
#include "broker/kafka/settings.h"

#include <stdatomic.h>
#include <string.h>
#include <syslog.h>

enum {
    CLOSE_SECONDS = 3,
    REPLACE_RETRY_SECONDS = 30,
    FIRST_WAIT_MS = 1000,
    API_PRODUCE = 0,
    FIRST_VERSION_WITH_SOUND_SCRAM = 0x02060100,
};

static const char *const secret_settings[] = {
    "sasl.password", "sasl.oauthbearer.client.secret", "sasl.oauthbearer.config",
    "ssl.key.pem",   "ssl.keystore.password",          "ssl.key.password",
};

/* It borrows nothing, because a handle that will not close outlives its owner. */
struct KafkaClient {
    Arena *arena;
    rd_kafka_t *handle;
    KafkaLogin *login; /* Or NULL. */
    int64_t old_at_us;
    KafkaReport *on_delivery;
    const Option *overrides;
    const char *broker;
    const char *secrets[G_N_ELEMENTS(secret_settings)];
    bool uses_scram;
    bool cut_off;
    bool login_refused;
    atomic_size_t produce_requests;
    pthread_mutex_t mutex;
    char last_failure[256]; /* Under the mutex: librdkafka's threads write it. */
};

static void on_log(const rd_kafka_t *handle, int level, const char *facility, const char *line)
{
    KafkaClient *client = rd_kafka_opaque(handle);
    /* One set of options serves both roles, and each would warn of the other's. */
    if (strcmp(facility, "CONFWARN") == 0)
        return;
    g_autoptr(GString) text = g_string_new(line);
    for (size_t i = 0; i < G_N_ELEMENTS(client->secrets); i++)
        if (*client->secrets[i])
            g_string_replace(text, client->secrets[i], "***", 0);
    if (strcmp(facility, "FAIL") == 0 && level <= LOG_INFO) {
        LOCK(&client->mutex);
        g_strlcpy(client->last_failure, text->str, sizeof client->last_failure);
    }
    LOG_AT(level <= LOG_WARNING ? "warn" : "info", "librdkafka", LOG_TEXT("broker", client->broker),
           LOG_TEXT("facility", facility), LOG_TEXT("text", text->str), {0});
}

static void on_error(rd_kafka_t *handle, int code, const char *reason, void *opaque)
{
    (void)handle, (void)reason;
    KafkaClient *client = opaque;
    client->cut_off |= code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN;
    client->login_refused |= code == RD_KAFKA_RESP_ERR__AUTHENTICATION;
}

static void on_token_due(rd_kafka_t *handle, const char *config, void *opaque)
{
    (void)config;
    kafka_login_renew(((KafkaClient *)opaque)->login, handle);
}

static rd_kafka_resp_err_t on_request_sent(rd_kafka_t *handle, int socket, const char *broker,
                                           int32_t broker_id, int16_t api, int16_t version,
                                           int32_t correlation, size_t size, void *opaque)
{
    (void)handle, (void)socket, (void)broker, (void)broker_id, (void)version, (void)correlation,
        (void)size;
    KafkaClient *client = opaque;
    client->produce_requests += api == API_PRODUCE;
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

// NOLINTNEXTLINE(readability-non-const-parameter): librdkafka fixes the signature.
static rd_kafka_resp_err_t on_new_producer(rd_kafka_t *handle, const rd_kafka_conf_t *conf,
                                           void *client, char *reason, size_t reason_size)
{
    (void)conf, (void)reason, (void)reason_size;
    return rd_kafka_interceptor_add_on_request_sent(handle, "dlo", on_request_sent, client);
}

size_t kafka_produce_requests(KafkaClient *client)
{
    return client->produce_requests;
}

/* librdkafka frees the interceptors of a config that it refuses, after which the config cannot be
 * destroyed. So a producer's settings are first tried without any, and without a broker. */
static rd_kafka_t *new_producer(rd_kafka_conf_t **conf, KafkaClient *client, char *reason,
                                size_t reason_size)
{
    g_autoptr(rd_kafka_conf_t) trial = rd_kafka_conf_dup(*conf);
    rd_kafka_conf_set(trial, "bootstrap.servers", "", NULL, 0);
    rd_kafka_conf_set(trial, "log_level", "0", NULL, 0);
    rd_kafka_t *handle = rd_kafka_new(RD_KAFKA_PRODUCER, trial, reason, reason_size);
    if (!handle)
        return NULL;
    trial = NULL;
    rd_kafka_destroy(handle);
    rd_kafka_conf_interceptor_add_on_new(*conf, "dlo", on_new_producer, client);
    return rd_kafka_new(RD_KAFKA_PRODUCER, g_steal_pointer(conf), reason, reason_size);
}

bool kafka_client_open(const BrokerConfig *broker, KafkaReport *on_delivery, KafkaClient **out,
                       Error *err)
{
    static const Option none[] = {{0}};
    return kafka_client_open_with(broker, on_delivery, none, out, err);
}

bool kafka_client_open_with(const BrokerConfig *broker, KafkaReport *on_delivery,
                            const Option *overrides, KafkaClient **out, Error *err)
{
    rd_kafka_type_t role = on_delivery ? RD_KAFKA_PRODUCER : RD_KAFKA_CONSUMER;
    g_autoptr(rd_kafka_conf_t) conf = NULL;
    g_autoptr(KafkaLogin) login = NULL;
    if (!kafka_settings(broker, role, &conf, err) || !kafka_settings_add(conf, overrides, err) ||
        !kafka_login_open(broker, &login, err))
        return false;

    g_autoptr(Arena) arena = arena_new();
    KafkaClient *client = ARENA_NEW(arena, KafkaClient, 1);
    client->broker = arena_strdup(arena, broker->name);
    client->uses_scram = g_str_has_prefix(kafka_setting(arena, conf, "sasl.mechanisms"), "SCRAM");
    for (size_t i = 0; i < G_N_ELEMENTS(secret_settings); i++)
        client->secrets[i] = kafka_setting(arena, conf, secret_settings[i]);
    pthread_mutex_init(&client->mutex, NULL);
    rd_kafka_conf_set_opaque(conf, client);
    rd_kafka_conf_set_log_cb(conf, on_log);
    rd_kafka_conf_set_error_cb(conf, on_error);
    if (on_delivery)
        rd_kafka_conf_set_dr_msg_cb(conf, on_delivery);
    if (login) {
        rd_kafka_conf_set_oauthbearer_token_refresh_cb(conf, on_token_due);
        rd_kafka_conf_enable_sasl_queue(conf, true);
    }
    rd_kafka_conf_set(conf, "log.thread.name", "false", NULL, 0);

    char reason[400];
    client->handle = on_delivery ? new_producer(&conf, client, reason, sizeof reason)
                                 : rd_kafka_new(role, conf, reason, sizeof reason);
    /* Kerberos is librdkafka's default mechanism, and seldom what was meant. */
    if (!client->handle && strstr(reason, "sasl.kerberos.keytab"))
        return error_set(err, ERROR_INVALID,
                         "the options of broker %s: SASL needs sasl.username and sasl.password, or "
                         "sasl.kerberos.keytab for Kerberos",
                         broker->name);
    if (!client->handle)
        return error_set(err, ERROR_INVALID, "the options of broker %s: %s", broker->name, reason);
    conf = NULL;
    client->arena = g_steal_pointer(&arena);
    client->on_delivery = on_delivery;
    client->overrides = overrides;
    client->old_at_us = kafka_login_half_life_us(login);
    client->login = g_steal_pointer(&login);
    /* On librdkafka's own thread, a token is renewed also while nobody polls the handle. */
    if (client->login) {
        rd_kafka_error_t *error = rd_kafka_sasl_background_callbacks_enable(client->handle);
        g_assert(!error); /* As thread_start does, when the system has no thread to give. */
    }
    *out = client;
    return true;
}

static void *destroy(void *argument)
{
    KafkaClient *client = argument;
    rd_kafka_destroy(client->handle);
    kafka_login_free(client->login);
    arena_free(client->arena);
    return NULL;
}

/* Leaving a group has no deadline in librdkafka, so another thread waits for it. */
void kafka_client_close(KafkaClient *client)
{
    kafka_login_stop(client->login);
    pthread_t closer = thread_start("kafka-close", destroy, client);
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += CLOSE_SECONDS;
    if (pthread_timedjoin_np(closer, NULL, &deadline) != 0)
        pthread_detach(closer);
}

void kafka_client_replace_if_old(const BrokerConfig *broker, KafkaClient **client)
{
    KafkaClient *old = *client;
    Error ignored; /* The old client tells of it when its own renewal fails. */
    if (clock_now_us() < old->old_at_us)
        return;
    if (kafka_client_open_with(broker, old->on_delivery, old->overrides, client, &ignored))
        kafka_client_close(old);
    else
        old->old_at_us = clock_now_us() + REPLACE_RETRY_SECONDS * SECOND_US;
}

rd_kafka_t *kafka_handle(KafkaClient *client)
{
    return client->handle;
}

bool kafka_was_cut_off(KafkaClient *client)
{
    rd_kafka_poll(client->handle, 0);
    bool was = client->cut_off;
    client->cut_off = false;
    return was;
}

static bool is_silence(rd_kafka_resp_err_t code)
{
    return code == RD_KAFKA_RESP_ERR__TRANSPORT || code == RD_KAFKA_RESP_ERR__TIMED_OUT ||
           code == RD_KAFKA_RESP_ERR__MSG_TIMED_OUT || code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN;
}

bool kafka_fail(KafkaClient *client, rd_kafka_resp_err_t code, const char *doing, Error *err)
{
    char fatal[256];
    if (rd_kafka_fatal_error(client->handle, fatal, sizeof fatal))
        return error_set(err, ERROR_UNAVAILABLE, "%s: %s", doing, fatal);
    if (!kafka_login_check(client->login, err))
        return error_wrap(err, "%s", doing);
    LOCK(&client->mutex);
    if (!is_silence(code) || !*client->last_failure)
        return error_set(err, ERROR_UNAVAILABLE, "%s: %s", doing, rd_kafka_err2str(code));
    if (client->login_refused && client->uses_scram &&
        rd_kafka_version() < FIRST_VERSION_WITH_SOUND_SCRAM)
        return error_set(err, ERROR_UNAUTHENTICATED,
                         "the SCRAM login was refused: with librdkafka %s Kafka 4 refuses even the "
                         "right password; install librdkafka 2.6.1 or newer, or use PLAIN over TLS "
                         "(%s)",
                         rd_kafka_version_str(), client->last_failure);
    return error_set(err, client->login_refused ? ERROR_UNAUTHENTICATED : ERROR_UNAVAILABLE,
                     "%s: %s", doing, client->last_failure);
}

bool kafka_metadata(KafkaClient *client, const char *topic, Metadata **out, Error *err)
{
    bool all = g_strcmp0(topic, "*") == 0;
    g_autoptr(rd_kafka_topic_t) one =
        topic && !all ? rd_kafka_topic_new(client->handle, topic, NULL) : NULL;
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR__TIMED_OUT;
    bool cut_off = false;
    kafka_was_cut_off(client);
    /* In growing steps, so that a refused connection is told without the whole wait. */
    for (int wait_ms = FIRST_WAIT_MS; wait_ms < KAFKA_ANSWER_MS; wait_ms *= 2) {
        code = rd_kafka_metadata(client->handle, all, one, out, wait_ms);
        cut_off |= code && (kafka_was_cut_off(client) || !kafka_login_check(client->login, err));
        /* A connection may have ended only because its token did. The next has a new token. */
        if (wait_ms == FIRST_WAIT_MS && clock_now_us() >= client->old_at_us &&
            (is_silence(code) || code == RD_KAFKA_RESP_ERR__AUTHENTICATION))
            continue;
        if (cut_off || !is_silence(code))
            break;
    }
    if (code)
        return kafka_fail(client, code, "reaching Kafka", err);
    LOCK(&client->mutex);
    client->last_failure[0] = '\0';
    client->login_refused = false;
    return true;
}

bool kafka_await(KafkaClient *client, rd_kafka_queue_t *answers, const char *doing,
                 rd_kafka_event_t **out, Error *err)
{
    *out = rd_kafka_queue_poll(answers, KAFKA_ANSWER_MS);
    return *out || kafka_fail(client, RD_KAFKA_RESP_ERR__TIMED_OUT, doing, err);
}
