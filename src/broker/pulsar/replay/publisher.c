/* broker/pulsar/replay/publisher.c: connections, and producers. The broker names each producer
 * anew, so its deduplication never takes a replay for something that it has seen. */
#include "broker/pulsar/replay/publisher.h"

#include "broker/pulsar/names.h"
#include "broker/pulsar/pulsar.h"
#include "broker/pulsar/replay/wave.h"
#include "broker/pulsar/topics.h"

enum {
    /* Past these, it starts afresh at the next call. */
    PRODUCERS_KEPT_MAX = 1024,
    TOPICS_KEPT_MAX = 256,
};

static void free_producer(void *producer)
{
    g_free(((PulsarProducer *)producer)->name);
    g_free(producer);
}

static void free_schemas(void *schemas)
{
    pulsar_topic_schemas_free(schemas);
}

static void note_closed(PulsarPublisher *self, const PulsarLink *link, uint64_t id)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, self->producers);
    for (void *value; g_hash_table_iter_next(&each, NULL, &value);) {
        PulsarProducer *producer = value;
        producer->is_closed |= producer->link == link && producer->id == id;
    }
}

static void hear(PulsarLink *link, PulsarFrame frame, void *context)
{
    PulsarPublisher *self = context;
    PulsarCommand__Type type = frame.command->type;
    if (type == PULSAR_COMMAND__TYPE__CLOSE_PRODUCER)
        note_closed(self, link, frame.command->close_producer->id);
    else if (self->wave && (type == PULSAR_COMMAND__TYPE__SEND_RECEIPT ||
                            type == PULSAR_COMMAND__TYPE__SEND_ERROR))
        pulsar_wave_hear(self->wave, link, frame.command);
}

static gboolean is_closed(G_GNUC_UNUSED void *key, void *producer, G_GNUC_UNUSED void *context)
{
    return ((PulsarProducer *)producer)->is_closed;
}

bool pulsar_publisher_wake(PulsarPublisher *self, Error *err)
{
    if (g_hash_table_size(self->schemas) > TOPICS_KEPT_MAX)
        g_hash_table_remove_all(self->schemas);
    if (self->cluster && g_hash_table_size(self->producers) <= PRODUCERS_KEPT_MAX &&
        pulsar_cluster_is_alive(self->cluster)) {
        g_hash_table_foreach_remove(self->producers, is_closed, NULL);
        return true;
    }
    g_hash_table_remove_all(self->producers);
    g_clear_pointer(&self->cluster, pulsar_cluster_close);
    return pulsar_cluster_open(self->broker, (PulsarListener){hear, self}, &self->cluster, err);
}

bool pulsar_publisher_open(const BrokerConfig *broker, Publisher **out, Error *err)
{
    Arena *arena = arena_new();
    PulsarPublisher *self = ARENA_NEW(arena, PulsarPublisher, 1);
    *self = (PulsarPublisher){
        .base = {&pulsar_driver},
        .broker = broker,
        .arena = arena,
        .producers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_producer),
        .schemas = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_schemas),
    };
    g_autoptr(Publisher) publisher = &self->base;
    if (!pulsar_settings_read(arena, broker, &self->settings, err) ||
        (broker->management &&
         !pulsar_admin_new(broker->management, &self->settings, &self->admin, err)) ||
        !pulsar_publisher_wake(self, err))
        return false;
    *out = g_steal_pointer(&publisher);
    return true;
}

void pulsar_publisher_close(Publisher *publisher)
{
    PulsarPublisher *self = (PulsarPublisher *)publisher;
    pulsar_cluster_close(self->cluster);
    pulsar_admin_free(self->admin);
    g_hash_table_unref(self->producers);
    g_hash_table_unref(self->schemas);
    arena_free(self->arena);
}

bool pulsar_publisher_partitions(PulsarPublisher *self, const char *topic, int *out, Error *err)
{
    const char *fault = pulsar_name_fault(topic);
    return fault ? error_set(err, ERROR_NOT_FOUND, "%s", fault)
                 : pulsar_count_partitions(self->cluster, topic, out, err);
}

bool pulsar_publisher_is_refused(const PulsarPublisher *self, const Error *err)
{
    return err->code != ERROR_UNAVAILABLE && pulsar_cluster_is_sound(self->cluster);
}

static bool check_opened(const PulsarCommand *answer, bool *is_full, Error *err)
{
    if (pulsar_answer_check(answer, PULSAR_COMMAND__TYPE__PRODUCER_SUCCESS, err))
        return true;
    PulsarRefusal refusal = pulsar_refusal_of(answer);
    *is_full =
        refusal.code == PULSAR_ERROR__QUOTA_HOLDS || refusal.code == PULSAR_ERROR__QUOTA_REFUSES;
    if (*is_full)
        return error_set(err, ERROR_CONFLICT, "the topic's backlog quota is used up");
    if (refusal.code == PULSAR_ERROR__PRODUCER_BUSY ||
        refusal.code == PULSAR_ERROR__PRODUCER_FENCED)
        err->code = ERROR_CONFLICT;
    return false;
}

bool pulsar_publisher_producer(PulsarPublisher *self, PulsarProducerKind kind, PulsarProducer **out,
                               bool *is_full, Error *err)
{
    g_autofree char *key =
        g_strdup_printf("%d%d%s", kind.schema != NULL, kind.is_encrypted, kind.partition);
    *out = g_hash_table_lookup(self->producers, key);
    if (*out)
        return !(*out)->is_closed || error_set(err, ERROR_UNAVAILABLE,
                                               "Pulsar closed the producer, as when a topic moves");
    PulsarLink *link = NULL;
    if (!pulsar_cluster_owner(self->cluster, kind.partition, &link, err))
        return false;
    PulsarOpenProducer request = PULSAR_OPEN_PRODUCER__INIT;
    request.topic = kind.partition;
    request.producer_id = pulsar_link_new_id(link);
    request.schema = kind.schema;
    request.has_encrypted = request.encrypted = kind.is_encrypted;
    const PulsarCommand *answer = NULL;
    if (!pulsar_link_await(link, PULSAR_ASK(link, PRODUCER, &request), &answer, err) ||
        !check_opened(answer, is_full, err))
        return false;
    const PulsarProducerSuccess *opened = answer->producer_success;
    *out = g_new(PulsarProducer, 1);
    **out = (PulsarProducer){link, request.producer_id, g_strdup(opened->producer_name),
                             .next_sequence_id = (uint64_t)opened->last_sequence_id + 1};
    g_hash_table_insert(self->producers, g_steal_pointer(&key), *out);
    return true;
}
