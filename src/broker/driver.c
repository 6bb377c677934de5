/* broker/driver.c: the table of drivers. */
#include "broker/driver.h"

#include "base/clock.h"
#include "broker/activemq/activemq.h"
#include "broker/dialects/replay.h"
#include "broker/kafka/kafka.h"
#include "broker/pulsar/pulsar.h"
#include "broker/rabbitmq/rabbitmq.h"
#include "letter/header.h"
#include "letter/pulsar.h"
#include "net/url.h"

#include <string.h>

static const BrokerDriver *const drivers[] = {
    &rabbitmq_driver, &kafka_driver, &activemq_driver, &pulsar_driver, NULL,
};

bool broker_driver(const BrokerConfig *broker, const BrokerDriver **out, Error *err)
{
    g_autofree char *scheme = scheme_of(broker->url);
    g_autoptr(GString) known = g_string_new(NULL);
    for (const BrokerDriver *const *driver = drivers; *driver; driver++) {
        for (const char *const *name = (*driver)->schemes; *name; name++) {
            if (g_strcmp0(scheme, *name) == 0) {
                *out = *driver;
                return true;
            }
            g_string_append_printf(known, " %s://", *name);
        }
    }
    return error_set(err, ERROR_INVALID, "the url of broker %s must begin with one of%s",
                     broker->name, known->str);
}

const BrokerDriver *broker_driver_of_message(const Message *message)
{
    if (message->pulsar)
        return &pulsar_driver;
    return message->kafka ? &kafka_driver : message->jms ? &activemq_driver : &rabbitmq_driver;
}

const DrainConfig *broker_drain_of(Arena *arena, const BrokerDriver *driver,
                                   const BrokerConfig *broker, const char *queue)
{
    const DrainConfig *drain = config_drain(arena, broker, queue);
    for (size_t i = 0; i < broker->drains.count && !drain; i++)
        if (driver->drain_reads(&broker->drains.items[i], queue))
            drain = &broker->drains.items[i];
    return drain;
}

const char *broker_queue_name(Arena *arena, const BrokerDriver *driver, const char *queue)
{
    Origin origin = ORIGIN__INIT;
    origin.queue = queue;
    if (driver->name_origin)
        driver->name_origin(arena, &origin);
    return origin.queue;
}

bool broker_read_timeout(const Option *option, int64_t *out, Error *err)
{
    if (!duration_parse(option->value, out, err))
        return error_wrap(err, "option timeout");
    return (*out >= SECOND_US && *out <= HOUR_US) ||
           error_set(err, ERROR_INVALID, "option timeout must be from 1s to 1h");
}

Presence presence_in(const QueueFacts *facts)
{
    if (facts->exists == FACT_YES)
        return facts->consumers > 0 ? PRESENCE_CONSUMED : PRESENCE_EXISTS;
    return facts->exists == FACT_NO ? PRESENCE_MISSING : PRESENCE_UNTOLD;
}

Interpreter broker_interpreter(Arena *arena, const BrokerDriver *driver, const BrokerConfig *broker,
                               const DrainConfig *drain, QueueLookup lookup)
{
    return (Interpreter){broker->name, dialects_for(arena, broker->dialects, driver->kind),
                         drain ? drain->origin : NULL, lookup, drain && drain->origin_is_guess};
}

/* What the broker said, without what dlo made of it. */
static Source *source_as_delivered(Arena *arena, const Letter *stored)
{
    Source *source = arena_copy(arena, stored->source, sizeof *source);
    const Origin *origin = stored->origin;
    /* dlo 0.1.0 kept ActiveMQ's original destination only as the origin. */
    if (!source->origin_basis && g_str_equal(source->dialect, "activemq") && *origin->queue)
        source->original_destination =
            arena_printf(arena, "%s://%s", origin->topic ? "topic" : "queue", origin->queue);
    /* Nor did it keep the delivery's key, from which it took the name of a stream's partition. */
    if (!source->origin_basis && g_str_equal(source->dialect, "spring-cloud-stream") &&
        stored->message->rabbitmq && g_regex_match_simple("-[0-9]+$", origin->queue, 0, 0))
        source->routing_key = bytes_of_string(origin->queue);
    source->wrapped_replay_mark = BYTES("");
    return source;
}

Letter *broker_reread(Arena *arena, const BrokerDriver *driver, const BrokerConfig *broker,
                      const Letter *stored, QueueLookup lookup)
{
    const DrainConfig *drain = broker_drain_of(arena, driver, broker, stored->source->queue);
    Letter *letter = arena_copy(arena, stored, sizeof *letter);
    letter->source = source_as_delivered(arena, stored);
    letter->origin = PROTO_NEW(arena, origin);
    letter->failure = PROTO_NEW(arena, failure);
    letter->deaths = NULL;
    letter->n_deaths = 0;
    /* ActiveMQ tells the time only as it delivers. */
    if (driver->kind == BROKER_ACTIVEMQ)
        letter->failure->time = stored->failure->time;
    Interpreter interpreter = broker_interpreter(arena, driver, broker, drain, lookup);
    driver->interpret(arena, &interpreter, letter);
    return letter;
}

/* The BrokerKinds whose dialects count when the letter is sent to this broker. */
static unsigned kinds_for(const BrokerDriver *driver, const BrokerConfig *broker,
                          const Letter *letter)
{
    return g_str_equal(letter->origin->broker, broker->name) ? driver->kind : BROKER_ANY;
}

const char *broker_envelope_fault(Arena *arena, const BrokerDriver *driver,
                                  const BrokerConfig *broker, const Letter *letter)
{
    return dialects_envelope_fault(arena, broker->dialects, kinds_for(driver, broker, letter),
                                   letter);
}

/* For any other kind of broker. */
static void drop_pulsar_properties(Arena *arena, const Letter *letter, Message *message,
                                   TextList *losses)
{
    const PulsarProperties *pulsar = g_steal_pointer(&message->pulsar);
    if (pulsar->ordering_key_value_case)
        broker_add_loss(arena, losses, "Pulsar's ordering key is dropped");
    if (letter_pulsar_schema(letter) || pulsar->schema_id.len > 0)
        broker_add_loss(arena, losses,
                        "a body that has a Pulsar schema is sent as it is, and without the schema");
    if (pulsar->metadata_bytes.len > 0)
        broker_add_loss(arena, losses,
                        "a Pulsar payload that is encrypted, or could not be unpacked, is sent as "
                        "it was stored, and no consumer there can read it");
}

Message *broker_prepare(Arena *arena, const BrokerDriver *driver, const BrokerConfig *broker,
                        const Letter *letter, TextList *losses)
{
    bool is_signed = false;
    Message *message = dialects_restore(arena, broker->dialects, kinds_for(driver, broker, letter),
                                        letter, &is_signed);
    if (is_signed)
        broker_add_loss(arena, losses,
                        "a signed message keeps its framework's marks of failure, so the "
                        "framework may drop it if it fails again");
    /* Before the driver, so that it neither converts these headers nor reports them as lost; and
     * after it, because it makes new headers from properties and from the members of tables. */
    header_remove(arena, message, broker->strip_headers.items, broker->strip_headers.count);
    driver->prepare(arena, broker, letter, message, losses);
    header_remove(arena, message, broker->strip_headers.items, broker->strip_headers.count);
    if (message->pulsar && driver->kind != BROKER_PULSAR)
        drop_pulsar_properties(arena, letter, message, losses);
    return message;
}

Message *broker_prepare_return(Arena *arena, const BrokerDriver *driver, const BrokerConfig *broker,
                               const Letter *letter, TextList *losses)
{
    Message *message = arena_copy(arena, letter->message, sizeof *message);
    header_remove(arena, message, driver->delivery_headers.items, driver->delivery_headers.count);
    driver->prepare(arena, broker, letter, message, losses);
    return message;
}

void broker_add_loss(Arena *arena, TextList *losses, const char *sentence)
{
    for (size_t i = 0; i < losses->count; i++)
        if (strcmp(losses->items[i], sentence) == 0)
            return;
    ARENA_APPEND(arena, losses->items, losses->count, sentence);
}

void broker_name_jms_losses(Arena *arena, const Message *message, TextList *losses)
{
    const JmsProperties *jms = message->jms;
    if (!jms)
        return;
    const struct {
        bool applies;
        const char *sentence;
    } sentences[] = {
        {jms->kind >= JMS_KIND__JMS_KIND_MAP && jms->kind <= JMS_KIND__JMS_KIND_STREAM,
         "a JMS map, object or stream body is sent in ActiveMQ's own encoding, which other "
         "consumers may not read"},
        {jms->kind == JMS_KIND__JMS_KIND_BLOB, "a blob message is sent without its content or URL"},
        {jms->group_sequence != 0 || jms->user_id.len > 0,
         "JMSXGroupSeq and JMSXUserID are dropped"},
        {message->reply_to.len > 0, "the reply-to address still names a JMS destination"},
        {jms->undecoded, "a JMS body that dlo could not decode is sent as ActiveMQ encoded it"},
        {jms->properties_bytes.len > 0, "JMS properties that dlo could not decode are left out"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(sentences); i++)
        if (sentences[i].applies)
            broker_add_loss(arena, losses, sentences[i].sentence);
}

void receiver_close(Receiver *receiver)
{
    if (receiver)
        receiver->driver->receiver_close(receiver);
}

void publisher_close(Publisher *publisher)
{
    if (publisher)
        publisher->driver->publisher_close(publisher);
}
