/* broker/pulsar/replay/publish.c: each publication's topic, partition, schema and producer. */
#include "broker/pulsar/replay/publisher.h"

#include "broker/pulsar/names.h"
#include "broker/pulsar/replay/partition.h"
#include "broker/pulsar/replay/wave.h"
#include "letter/pulsar.h"

enum {
    AWAITED_MAX = 64
};

typedef struct {
    int partitions;
    Error refusal; /* Why nothing can be sent there, if it has a code. */
    bool is_full;
    PulsarTopicSchemas *schemas; /* NULL until it is a target. */
    PulsarWireSchema *latest_schema;
} Topic;

/* One call. */
typedef struct {
    PulsarPublisher *publisher;
    Arena *arena;
    GHashTable *topics;
} Publishing;

/* Asked afresh for every call, since a producer would create a topic that has gone. */
static bool find_topic(const Publishing *publishing, const char *name, Topic **out, Error *err)
{
    *out = g_hash_table_lookup(publishing->topics, name);
    if (*out)
        return true;
    Topic *topic = *out = ARENA_NEW(publishing->arena, Topic, 1);
    g_hash_table_insert(publishing->topics, (char *)name, topic);
    if (pulsar_publisher_partitions(publishing->publisher, name, &topic->partitions, err))
        return true;
    topic->refusal = *err;
    return pulsar_publisher_is_refused(publishing->publisher, err);
}

static bool load_schemas(const Publishing *publishing, const char *name, Topic *topic, Error *err)
{
    PulsarPublisher *self = publishing->publisher;
    if (topic->schemas)
        return true;
    PulsarTopicSchemas *schemas = g_hash_table_lookup(self->schemas, name);
    if (!schemas) {
        schemas = pulsar_topic_schemas_new(name);
        g_hash_table_insert(self->schemas, g_strdup(name), schemas);
    }
    if (!pulsar_topic_schemas_refresh(schemas, self->cluster, err)) {
        topic->refusal = *err;
        return false;
    }
    topic->schemas = schemas;
    topic->latest_schema = pulsar_topic_schemas_latest(schemas, publishing->arena);
    return true;
}

/* Whatever hash its producer has, it gives the same partition in a topic with as many. */
static bool known_partition(const Publishing *publishing, const Publication *publication,
                            const Topic *topic, int *out, Error *err)
{
    const Origin *target = publication->target;
    const Origin *origin = publication->letter->origin;
    Topic *first = NULL;
    *out = target->partition_value_case ? target->partition : -1;
    if (*out >= 0 || !origin->partition_value_case || !g_str_equal(origin->broker, target->broker))
        return true;
    if (!find_topic(publishing, origin->queue, &first, err))
        return false;
    *out = first->partitions == topic->partitions ? origin->partition : -1;
    return true;
}

/* The partition that a letter came from may be gone, and its key then decides. */
static bool operator_named_partition(const Publication *publication)
{
    const Origin *target = publication->target;
    const Origin *origin = publication->letter->origin;
    bool is_own = origin->partition_value_case && origin->partition == target->partition &&
                  g_str_equal(origin->queue, target->queue);
    return target->partition_value_case && !is_own && !publication->is_return;
}

static bool choose_partition(const Publishing *publishing, const Publication *publication,
                             const Topic *topic, int *out, Error *err)
{
    const Origin *target = publication->target;
    *out = -1;
    if (operator_named_partition(publication) && target->partition >= topic->partitions)
        return error_set(err, ERROR_NOT_FOUND, "%s has no partition %d", target->queue,
                         target->partition);
    if (topic->partitions == 0)
        return true;
    if (!known_partition(publishing, publication, topic, out, err))
        return false;
    *out = pulsar_choose_partition(publication->message, topic->partitions, *out,
                                   publishing->publisher->turn++);
    return true;
}

static void note_awaited(PulsarPublisher *self, Bytes consumer)
{
    TextList *awaited = &self->awaited;
    for (size_t i = 0; i < awaited->count; i++)
        if (bytes_is(consumer, awaited->items[i]))
            return;
    if (consumer.len > 0 && awaited->count < AWAITED_MAX)
        ARENA_APPEND(self->arena, awaited->items, awaited->count,
                     bytes_to_text(self->arena, consumer));
}

static bool put(const Publishing *publishing, Publication *publication, Topic *topic, Error *err)
{
    PulsarPublisher *self = publishing->publisher;
    const char *name = publication->target->queue;
    g_autoptr(Arena) scratch = arena_new();
    int partition = -1;
    if (!load_schemas(publishing, name, topic, err) ||
        !choose_partition(publishing, publication, topic, &partition, err))
        return false;
    bool must_offer = false;
    Bytes version = pulsar_topic_schemas_version(topic->schemas, publication, &must_offer);
    /* A topic may insist on a schema, and then refuses the producer of messages that have none. */
    PulsarProducerKind kind = {pulsar_partition_name(scratch, name, partition),
                               version.len > 0 || must_offer ? topic->latest_schema : NULL,
                               publication->message->pulsar->encrypted};
    PulsarProducer *producer = NULL;
    PulsarOutgoing outgoing;
    if (!pulsar_publisher_producer(self, kind, &producer, &topic->is_full, err)) {
        if (topic->is_full || err->code == ERROR_FORBIDDEN)
            topic->refusal = *err;
        return false;
    }
    if ((must_offer &&
         !pulsar_topic_schemas_offer(topic->schemas, producer->link, kind.partition,
                                     letter_pulsar_schema(publication->letter), &version, err)) ||
        !pulsar_outgoing_of(scratch, publication, version, &outgoing, err))
        return false;
    pulsar_wave_add(self->wave, publication, producer, outgoing);
    note_awaited(self, publication->target->consumer);
    return true;
}

static bool put_or_refuse(const Publishing *publishing, Publication *publication, Error *err)
{
    Topic *topic = NULL;
    if (!find_topic(publishing, publication->target->queue, &topic, err))
        return false;
    if (topic->refusal.code)
        *err = topic->refusal;
    else if (put(publishing, publication, topic, err))
        return true;
    if (!pulsar_publisher_is_refused(publishing->publisher, err))
        return false;
    publication->outcome = OUTCOME_FAILED;
    publication->reason = arena_strdup(publishing->arena, err->message);
    publication->target_full = topic->is_full;
    return true;
}

static bool send_all(const Publishing *publishing, Publication *publications, size_t count,
                     Error *err)
{
    PulsarPublisher *self = publishing->publisher;
    for (size_t i = 0; i < count; i++) {
        if (!put_or_refuse(publishing, &publications[i], err)) {
            /* Those before it need not stay in doubt. */
            Error later;
            if (pulsar_cluster_is_sound(self->cluster) &&
                !pulsar_wave_settle(self->wave, self->cluster, &later))
                *err = later;
            return false;
        }
        if (pulsar_wave_is_full(self->wave) && !pulsar_wave_settle(self->wave, self->cluster, err))
            return false;
    }
    return pulsar_wave_settle(self->wave, self->cluster, err);
}

bool pulsar_publish(Publisher *publisher, Publication *publications, size_t count, Arena *arena,
                    Error *err)
{
    PulsarPublisher *self = (PulsarPublisher *)publisher;
    for (size_t i = 0; i < count; i++)
        publications[i].outcome = OUTCOME_UNSENT;
    if (!pulsar_publisher_wake(self, err))
        return false;
    g_autoptr(GHashTable) topics = g_hash_table_new(g_str_hash, g_str_equal);
    self->wave = pulsar_wave_new(arena);
    bool is_sent = send_all(&(Publishing){self, arena, topics}, publications, count, err);
    self->wave = NULL;
    return is_sent;
}
