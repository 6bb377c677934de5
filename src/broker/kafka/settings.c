/* broker/kafka/settings.c: defaults, then the operator's options, then what dlo depends on. */
#include "broker/kafka/settings.h"

#include "broker/kafka/login/options.h"
#include "broker/kafka/owner.h"
#include "net/url.h"

#include <string.h>

enum {
    DEFAULT_PORT = 9092
};

#define TAKE_OVER_OPTION "take_over_from"

static const Option consumer_defaults[] = {
    {"client.id", "dlo"},
    {"group.id", "dlo"},
    /* How long the partitions of a killed replica lie idle. */
    {"session.timeout.ms", "10000"},
    {"heartbeat.interval.ms", "1000"},
    /* A drain reads nothing while the store is down, and keeps its partitions meanwhile. */
    {"max.poll.interval.ms", "86400000"},
    /* The limit in bytes does not count headers, and so not stack traces: hence the low count. */
    {"queued.min.messages", "250"},
    {"queued.max.messages.kbytes", "2048"},
    {"fetch.max.bytes", "1048576"},
    /* Above the largest request that a broker takes by default. */
    {"receive.message.max.bytes", "134217728"},
    /* Every other request to a broker waits behind an idle fetch. */
    {"fetch.wait.max.ms", "100"},
    {"socket.nagle.disable", "true"},
    {0},
};

static const Option producer_defaults[] = {
    {"client.id", "dlo"},
    {"partitioner", "murmur2_random"}, /* Java's. */
    {"message.timeout.ms", "30000"},
    {"message.max.bytes", "1000000000"}, /* The topic's own limit decides. */
    {"socket.nagle.disable", "true"},
    {0},
};

typedef struct {
    const char *names[2];
    const char *value; /* NULL: it must not be set at all. */
    const char *why;
} Fixed;

static const Fixed fixed[] = {
    {{"bootstrap.servers", "metadata.broker.list"}, NULL, "the hosts belong in the url"},
    {{"allow.auto.create.topics"}, "false", "a replay to a wrong name would seem to succeed"},
    {{"enable.auto.commit", "auto.commit.enable"}, "false", "records would be lost in a crash"},
    {{"enable.auto.offset.store"}, "false", "records would be lost in a crash"},
    {{"auto.offset.reset"}, "earliest", "the records already in a topic would be skipped"},
    {{"isolation.level"}, "read_committed", "aborted records would become letters"},
    {{"check.crcs"}, "true", "a damaged record would be stored as if it were whole"},
    {{"enable.partition.eof"}, "false", "a drain has no end"},
    {{"partition.assignment.strategy"}, "range,roundrobin", "all replicas must agree on it"},
    {{"group.instance.id"}, NULL, "drains and replicas would push each other out of the group"},
    {{"enable.idempotence"}, "true", "a retry could send a record twice or out of order"},
    {{"acks", "request.required.acks"}, "all", "a confirmed record could still be lost"},
    {{"transactional.id"}, NULL, "dlo does not publish in transactions"},
    {{"enable.gapless.guarantee"}, "false", "one bad record would fail the others"},
    {{"delivery.report.only.error"}, "false", "dlo needs the confirm of every record"},
    {{"linger.ms", "queue.buffering.max.ms"}, "500", "dlo forms the batches, to keep their order"},
    {{"batch.size"}, "1000000", "dlo forms the batches, to keep their order"},
    {{"batch.num.messages"}, "10000", "dlo forms the batches, to keep their order"},
};

static bool set(rd_kafka_conf_t *conf, const char *name, const char *value, Error *err)
{
    char reason[400];
    if (rd_kafka_conf_set(conf, name, value, reason, sizeof reason) == RD_KAFKA_CONF_OK)
        return true;
    return error_set(err, ERROR_INVALID, "option %s: %s", name, reason);
}

bool kafka_settings_add(rd_kafka_conf_t *conf, const Option *options, Error *err)
{
    for (const Option *option = options; option->name; option++)
        if (!set(conf, option->name, option->value, err))
            return false;
    return true;
}

static bool check_option(const Option *option, Error *err)
{
    /* librdkafka takes a topic's settings with this prefix or without. */
    const char *name = option->name + (g_str_has_prefix(option->name, "topic.") ? 6 : 0);
    for (const Fixed *row = fixed; row < fixed + G_N_ELEMENTS(fixed); row++) {
        if (strcmp(name, row->names[0]) != 0 && g_strcmp0(name, row->names[1]) != 0)
            continue;
        if (!row->value)
            return error_set(err, ERROR_INVALID, "option %s cannot be set: %s", name, row->why);
        if (g_ascii_strcasecmp(option->value, row->value) != 0)
            return error_set(err, ERROR_INVALID, "option %s can only be %s: %s", name, row->value,
                             row->why);
    }
    return true;
}

const char *kafka_take_over_from(const BrokerConfig *broker)
{
    for (size_t i = 0; i < broker->options.count; i++)
        if (strcmp(broker->options.items[i].name, TAKE_OVER_OPTION) == 0)
            return broker->options.items[i].value;
    return "";
}

static bool apply_option(rd_kafka_conf_t *conf, const Option *option, Error *err)
{
    if (strcmp(option->name, TAKE_OVER_OPTION) != 0)
        return check_option(option, err) && set(conf, option->name, option->value, err);
    return strcmp(option->value, OWNER_UNMARKED) == 0 || g_uuid_string_is_valid(option->value) ||
           error_set(err, ERROR_INVALID,
                     "option " TAKE_OVER_OPTION " must be the id of a store, or " OWNER_UNMARKED
                     ", as the drain's error gives it");
}

char *kafka_setting(Arena *arena, const rd_kafka_conf_t *conf, const char *name)
{
    size_t size = 0;
    if (rd_kafka_conf_get(conf, name, NULL, &size) != RD_KAFKA_CONF_OK)
        return arena_strdup(arena, "");
    char *value = arena_alloc(arena, size + 1, 1);
    rd_kafka_conf_get(conf, name, value, &size);
    return value;
}

static bool set_url(Arena *arena, rd_kafka_conf_t *conf, const char *text, Error *err)
{
    BrokerUrl url;
    if (!broker_url_parse(arena, text, DEFAULT_PORT, &url, err))
        return false;
    if ((url.path && *url.path) || url.query.count > 0)
        return error_set(err, ERROR_INVALID,
                         "a Kafka url ends with its hosts; settings go in options");
    const char *hosts = url.endpoints[0].text;
    for (size_t i = 1; i < url.endpoint_count; i++)
        hosts = arena_printf(arena, "%s,%s", hosts, url.endpoints[i].text);
    return set(conf, "bootstrap.servers", hosts, err) &&
           (!url.user || set(conf, "sasl.username", url.user, err)) &&
           (!url.password || set(conf, "sasl.password", url.password, err));
}

/* librdkafka would ignore a login under its default protocol and its default mechanism. */
static bool settle_login(Arena *arena, rd_kafka_conf_t *conf, LoginKind kind, Error *err)
{
    bool has_token = kind != LOGIN_BY_LIBRARY;
    if (!has_token && !*kafka_setting(arena, conf, "sasl.username"))
        return true;
    if (!g_str_has_prefix(kafka_setting(arena, conf, "security.protocol"), "sasl"))
        return error_set(err, ERROR_INVALID,
                         "%s needs the option security.protocol: SASL_SSL, or "
                         "SASL_PLAINTEXT to log in without TLS",
                         has_token ? "a login with a token" : "a user name");
    if (has_token)
        return set(conf, "sasl.mechanisms", "OAUTHBEARER", err);
    return strcmp(kafka_setting(arena, conf, "sasl.mechanisms"), "GSSAPI") != 0 ||
           set(conf, "sasl.mechanisms", "PLAIN", err);
}

bool kafka_settings(const BrokerConfig *broker, rd_kafka_type_t role, rd_kafka_conf_t **out,
                    Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(rd_kafka_conf_t) conf = rd_kafka_conf_new();
    const Option *defaults = role == RD_KAFKA_CONSUMER ? consumer_defaults : producer_defaults;
    LoginOptions login;
    if (!kafka_settings_add(conf, defaults, err) ||
        !kafka_login_options(arena, broker, &login, err))
        return false;
    for (size_t i = 0; i < login.rest.count; i++)
        if (!apply_option(conf, &login.rest.items[i], err))
            return false;
    for (const Fixed *row = fixed; row < fixed + G_N_ELEMENTS(fixed); row++)
        if (row->value && !set(conf, row->names[0], row->value, err))
            return false;
    if (!set_url(arena, conf, broker->url, err) || !settle_login(arena, conf, login.kind, err))
        return false;
    *out = g_steal_pointer(&conf);
    return true;
}
