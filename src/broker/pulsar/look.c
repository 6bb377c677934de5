/* broker/pulsar/look.c: one partition after another, each from its earliest message to the last
 * that it had at the start, on a subscription that ends with the connection. */
#include "broker/pulsar/look.h"

#include "base/clock.h"
#include "broker/pulsar/drain/assembly.h"
#include "broker/pulsar/drain/choice.h"
#include "broker/pulsar/names.h"
#include "broker/pulsar/pulsar.h"

enum {
    PERMITS = 500
};

typedef struct {
    PulsarPartition partition;
    PulsarLink *link;
    uint64_t consumer_id;
    PulsarPlace last;
    uint64_t entry_count; /* An estimate, but 0 only when there is none. */
} Reader;

typedef struct {
    Look *look;
    Arena *arena;
    PulsarCluster *cluster;
    PulsarCluster *questions;
    PulsarSchemas *schemas;
    PresenceCache *presences;
    Interpreter interpreter;
    const char *subscription;
    uint64_t last_id;
    uint64_t share; /* What is left of that of the partition that is being read. */
    bool is_cut;    /* That partition has more. */
} PulsarLook;

static void pulsar_look_clear(PulsarLook *self)
{
    presence_cache_free(self->presences);
    pulsar_schemas_free(self->schemas);
    pulsar_cluster_close(self->questions);
    pulsar_cluster_close(self->cluster);
    arena_free(self->arena);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PulsarLook, pulsar_look_clear)

static Presence find_topic(void *context, const char *topic)
{
    const PulsarLook *self = context;
    return pulsar_topic_presence(self->questions, self->look->broker->name, topic);
}

static PulsarPlace place_of(const PulsarEntryId *id)
{
    return (PulsarPlace){id->ledger, id->entry};
}

static bool measure(Reader *reader, Error *err)
{
    const PulsarCommand *answer = NULL;
    PulsarHandleRequest request = PULSAR_HANDLE_REQUEST__INIT;
    request.id = reader->consumer_id;
    if (!PULSAR_CALL(reader->link, LAST_ID, &request, LAST_ID_ANSWER, &answer, err))
        return false;
    const PulsarEntryId *start = answer->last_id_answer->acknowledged_up_to;
    reader->last = place_of(answer->last_id_answer->last);
    if ((int64_t)reader->last.entry < 0 ||
        (start && pulsar_place_compare(place_of(start), reader->last) >= 0))
        return true;
    PulsarGetConsumerStats stats = PULSAR_GET_CONSUMER_STATS__INIT;
    stats.consumer_id = reader->consumer_id;
    if (!PULSAR_CALL(reader->link, CONSUMER_STATS, &stats, CONSUMER_STATS_ANSWER, &answer, err))
        return false;
    reader->entry_count = CLAMP(answer->consumer_stats_answer->backlog, 1, UINT32_MAX);
    return true;
}

static bool open_reader(PulsarLook *self, Reader *reader, Error *err)
{
    PulsarSubscribe request = PULSAR_SUBSCRIBE__INIT;
    request.topic =
        pulsar_partition_name(self->arena, reader->partition.topic, reader->partition.index);
    request.subscription = self->subscription;
    request.kind = PULSAR_SUBSCRIBE__KIND__EXCLUSIVE;
    request.consumer_id = reader->consumer_id = ++self->last_id;
    request.from_earliest = true;
    request.durable = request.may_create_topic = false;
    const PulsarCommand *answer = NULL;
    if (pulsar_cluster_owner(self->cluster, request.topic, &reader->link, err) &&
        PULSAR_CALL(reader->link, SUBSCRIBE, &request, SUCCESS, &answer, err) &&
        measure(reader, err))
        return true;
    /* A partition that nothing has been sent to may not have been made yet. */
    return err->code == ERROR_NOT_FOUND || error_wrap(err, "reading %s", request.topic);
}

static bool show_parcel(PulsarLook *self, const Reader *reader, PulsarParcel *parcel, Error *err)
{
    g_auto(PulsarContents) contents = pulsar_contents_open(parcel);
    for (; contents.taken < contents.count && self->share > 0; self->share--) {
        g_autoptr(Arena) arena = arena_new();
        Arrival arrival;
        pulsar_schemas_end_sharing(self->schemas);
        if (!pulsar_read_arrival(&contents, reader->partition, self->schemas, &self->interpreter,
                                 arena, &arrival, err) ||
            !look_show(self->look, arrival.letter, err))
            return false;
    }
    self->is_cut |= contents.taken < contents.count;
    return true;
}

/* It empties `ready`. */
static bool show_parcels(PulsarLook *self, const Reader *reader, GQueue *ready, Error *err)
{
    bool ok = true;
    for (PulsarParcel *parcel; (parcel = g_queue_pop_head(ready));) {
        if (ok)
            ok = show_parcel(self, reader, parcel, err);
        else
            pulsar_parcel_free(parcel);
    }
    return ok;
}

static bool give_permits(const Reader *reader, uint32_t permits, Error *err)
{
    PulsarFlow flow = PULSAR_FLOW__INIT;
    flow.consumer_id = reader->consumer_id;
    flow.permits = permits;
    pulsar_frame_put(reader->link->outbox, PULSAR_COMMAND__TYPE__FLOW, &flow);
    return pulsar_link_flush(reader->link, err);
}

static bool next_message(const Reader *reader, PulsarFrame *out, Error *err)
{
    int64_t deadline_us = clock_steady_us() + reader->link->settings->timeout_us;
    while (pulsar_link_next(reader->link, deadline_us, out, err)) {
        const PulsarCommand *command = out->command;
        if (!command || (command->type == PULSAR_COMMAND__TYPE__MESSAGE &&
                         command->message->consumer_id == reader->consumer_id))
            return true;
        if (command->type == PULSAR_COMMAND__TYPE__CLOSE_CONSUMER)
            return error_set(err, ERROR_UNAVAILABLE, "%s moved to another broker; look again",
                             reader->partition.topic);
    }
    return false;
}

static bool read_partition(PulsarLook *self, const Reader *reader, Error *err)
{
    size_t chunk_bytes = 0;
    g_autoptr(PulsarAssembly) assembly = pulsar_assembly_new(&chunk_bytes, false);
    GQueue ready = G_QUEUE_INIT;
    uint32_t used_permits = PERMITS;
    for (int order = -1; order < 0 && !self->is_cut;) {
        PulsarFrame frame;
        if ((used_permits >= PERMITS / 2 && !give_permits(reader, used_permits, err)) ||
            !next_message(reader, &frame, err))
            return false;
        used_permits = used_permits >= PERMITS / 2 ? 0 : used_permits;
        if (!frame.command) {
            self->look->blind_spot = "Pulsar did not send a topic's last messages, as when they "
                                     "belong to a transaction that is not committed";
            break;
        }
        PulsarPlace place = place_of(frame.command->message->id);
        order = pulsar_place_compare(place, reader->last);
        if (frame.is_too_large) {
            self->look->blind_spot = "a message larger than 64 MiB was not read";
            used_permits = PERMITS;
        } else if (order <= 0) {
            PulsarParcel *parcel = pulsar_parcel_new(reader->consumer_id, place, frame.entry);
            used_permits += pulsar_parcel_permits(parcel);
            pulsar_assembly_add(assembly, parcel, 0, &ready);
        }
        if (!show_parcels(self, reader, &ready, err))
            return false;
    }
    if (self->is_cut)
        return true;
    pulsar_assembly_expire(assembly, INT64_MAX, &ready);
    if (pulsar_assembly_is_stopped(assembly))
        self->look->blind_spot = "too many messages lack chunks, so those after them were not read";
    return show_parcels(self, reader, &ready, err);
}

static bool read_partitions(PulsarLook *self, PulsarPartitions partitions, Error *err)
{
    Look *look = self->look;
    Reader *readers = ARENA_NEW(self->arena, Reader, partitions.count);
    uint64_t unread = 0;
    for (size_t i = 0; i < partitions.count; i++) {
        readers[i].partition = partitions.items[i];
        if (!open_reader(self, &readers[i], err))
            return false;
        unread += readers[i].entry_count;
    }
    look->waiting = (int64_t)unread;
    for (size_t i = 0; i < partitions.count && !(look_is_full(look) && look->has_more); i++) {
        if (readers[i].entry_count == 0)
            continue;
        self->share = look_share(look, readers[i].entry_count, unread);
        self->is_cut = false;
        if (!read_partition(self, &readers[i], err))
            return false;
        look->has_more |= self->is_cut;
        unread -= readers[i].entry_count;
    }
    return true;
}

bool pulsar_look(Look *look, Error *err)
{
    g_auto(PulsarLook) self = {.look = look, .arena = arena_new()};
    self.subscription =
        arena_printf(self.arena, "dlo-peek-%s", id_format(self.arena, id_new(clock_now_us())));
    self.presences = presence_cache_new((QueueLookup){find_topic, &self});
    self.interpreter = broker_interpreter(self.arena, &pulsar_driver, look->broker, &look->drain,
                                          presence_cache_lookup(self.presences));
    PulsarPartitions partitions;
    if (!pulsar_cluster_open(look->broker, (PulsarListener){0}, &self.questions, err) ||
        !pulsar_drain_partitions(self.questions, look->broker, &look->drain, self.arena,
                                 &partitions, err))
        return false;
    if (partitions.count == 0)
        return error_set(err, ERROR_NOT_FOUND, "there is no topic %s", look->drain.from);
    self.schemas = pulsar_schemas_new(self.questions);
    return pulsar_cluster_open(look->broker, (PulsarListener){0}, &self.cluster, err) &&
           read_partitions(&self, partitions, err);
}
