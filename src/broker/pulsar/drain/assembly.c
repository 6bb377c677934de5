/* broker/pulsar/drain/assembly.c: a message's memory is reserved when its first chunk comes. If
 * there is none, the partition stops there, so that no sound message is ever cut into pieces. */
#include "broker/pulsar/drain/assembly.h"

#include <string.h>

enum {
    DOUBTS_MAX = 10000,
    /* Chunks have nearly the same metadata. */
    CHUNK_SLACK_BYTES = 1 << 10,
};

/* A message of which some chunks have come, in order. */
typedef struct {
    GPtrArray *chunks; /* Of PulsarParcel; at least one. */
    GArray *repeats;   /* The places of chunks that the producer sent twice. */
    size_t payload_bytes;
    size_t held_bytes;
    size_t reserved_bytes;
    int64_t heard_us;
    GList *link;
} Partial;

struct PulsarAssembly {
    size_t *reserved_bytes;
    bool can_reread;
    GQueue partials;
    GTree *by_uuid; /* The latest of each. */
    /* Sets of places: of this reading, and of the one before. */
    GTree *doubts;
    GTree *earlier_doubts;
    bool has_dropped;
    size_t wanted_bytes; /* For the message that it had no memory for. */
};

static int compare_uuids(const void *a, const void *b)
{
    return bytes_compare(*(const Bytes *)a, *(const Bytes *)b);
}

static int compare_places(const void *a, const void *b, G_GNUC_UNUSED void *context)
{
    return pulsar_place_compare(*(const PulsarPlace *)a, *(const PulsarPlace *)b);
}

static GTree *new_places(void)
{
    return g_tree_new_full(compare_places, NULL, g_free, NULL);
}

PulsarAssembly *pulsar_assembly_new(size_t *reserved_bytes, bool can_reread)
{
    PulsarAssembly *assembly = g_new0(PulsarAssembly, 1);
    assembly->reserved_bytes = reserved_bytes;
    assembly->can_reread = can_reread;
    assembly->by_uuid = g_tree_new(compare_uuids);
    assembly->doubts = new_places();
    assembly->earlier_doubts = new_places();
    return assembly;
}

static PulsarParcel *chunk_at(const Partial *partial, size_t index)
{
    return partial->chunks->pdata[index];
}

static const PulsarMetadata *first_metadata(const Partial *partial)
{
    return chunk_at(partial, 0)->entry.metadata;
}

/* The caller has the chunks from then on. */
static GPtrArray *take_partial(PulsarAssembly *assembly, Partial *partial)
{
    GPtrArray *chunks = partial->chunks;
    const Bytes *uuid = &first_metadata(partial)->chunk_uuid;
    if (g_tree_lookup(assembly->by_uuid, uuid) == partial)
        g_tree_remove(assembly->by_uuid, uuid);
    g_queue_delete_link(&assembly->partials, partial->link);
    *assembly->reserved_bytes -= partial->reserved_bytes;
    g_array_unref(partial->repeats);
    g_free(partial);
    return chunks;
}

static void drop_partials(PulsarAssembly *assembly)
{
    while (assembly->partials.head) {
        g_autoptr(GPtrArray) chunks = take_partial(assembly, assembly->partials.head->data);
        for (guint i = 0; i < chunks->len; i++)
            pulsar_parcel_free(chunks->pdata[i]);
    }
}

void pulsar_assembly_free(PulsarAssembly *assembly)
{
    if (!assembly)
        return;
    drop_partials(assembly);
    g_tree_destroy(assembly->by_uuid);
    g_tree_destroy(assembly->doubts);
    g_tree_destroy(assembly->earlier_doubts);
    g_free(assembly);
}

static bool was_doubted(const PulsarAssembly *assembly, const PulsarParcel *parcel)
{
    return !assembly->can_reread || g_tree_lookup_node(assembly->earlier_doubts, &parcel->place);
}

static void doubt(PulsarAssembly *assembly, const PulsarParcel *parcel)
{
    assembly->has_dropped = true;
    if (g_tree_nnodes(assembly->doubts) < DOUBTS_MAX)
        g_tree_insert(assembly->doubts, g_memdup2(&parcel->place, sizeof parcel->place), NULL);
}

/* They are acknowledged with that parcel. */
static void add_repeats(PulsarParcel *parcel, const GArray *repeats)
{
    for (guint i = 0; i < repeats->len; i++)
        ARENA_APPEND(parcel->arena, parcel->chunk_places, parcel->chunk_place_count,
                     g_array_index(repeats, PulsarPlace, i));
}

/* The last chunk becomes the whole message. */
static PulsarParcel *join(PulsarAssembly *assembly, Partial *partial)
{
    PulsarParcel *whole = chunk_at(partial, partial->chunks->len - 1);
    Bytes payload = {0, ARENA_NEW(whole->arena, uint8_t, partial->payload_bytes)};
    add_repeats(whole, partial->repeats);
    g_autoptr(GPtrArray) chunks = take_partial(assembly, partial);
    for (guint i = 0; i < chunks->len; i++) {
        PulsarParcel *chunk = chunks->pdata[i];
        memcpy(payload.data + payload.len, chunk->entry.payload.data, chunk->entry.payload.len);
        payload.len += chunk->entry.payload.len;
        if (chunk == whole)
            break;
        ARENA_APPEND(whole->arena, whole->chunk_places, whole->chunk_place_count, chunk->place);
        pulsar_parcel_free(chunk);
    }
    whole->entry.payload = payload;
    return whole;
}

static void mark_piece(PulsarParcel *chunk, const char *which)
{
    const PulsarMetadata *metadata = chunk->entry.metadata;
    chunk->defect =
        arena_printf(chunk->arena, "it is chunk %" G_GINT64_FORMAT " of %d of a message %s",
                     (gint64)metadata->chunk_index + 1, metadata->chunk_count, which);
}

static void give_up(PulsarAssembly *assembly, Partial *partial, GQueue *ready)
{
    add_repeats(chunk_at(partial, partial->chunks->len - 1), partial->repeats);
    g_autoptr(GPtrArray) chunks = take_partial(assembly, partial);
    for (guint i = 0; i < chunks->len; i++) {
        mark_piece(chunks->pdata[i], "whose other chunks did not all come");
        g_queue_push_tail(ready, chunks->pdata[i]);
    }
}

static void append(PulsarAssembly *assembly, Partial *partial, PulsarParcel *chunk, int64_t now_us,
                   GQueue *ready)
{
    g_ptr_array_add(partial->chunks, chunk);
    partial->payload_bytes += chunk->entry.payload.len;
    partial->held_bytes += pulsar_parcel_size(chunk);
    partial->heard_us = now_us;
    const PulsarMetadata *first = first_metadata(partial);
    if (partial->chunks->len == (guint)first->chunk_count &&
        partial->payload_bytes == (size_t)first->chunks_total_size)
        g_queue_push_tail(ready, join(assembly, partial));
}

static bool is_next(const Partial *partial, const PulsarParcel *chunk)
{
    const PulsarMetadata *first = first_metadata(partial);
    const PulsarMetadata *metadata = chunk->entry.metadata;
    return metadata->chunk_count == first->chunk_count &&
           metadata->chunks_total_size == first->chunks_total_size &&
           metadata->chunk_index - first->chunk_index == (int)partial->chunks->len &&
           partial->held_bytes + pulsar_parcel_size(chunk) <= partial->reserved_bytes;
}

/* A producer that has lost its connection sends again what had no receipt. */
static bool is_repeat(const Partial *partial, const PulsarParcel *chunk)
{
    int at = chunk->entry.metadata->chunk_index - first_metadata(partial)->chunk_index;
    if (at < 0 || at >= (int)partial->chunks->len ||
        partial->repeats->len >= 4 * (guint)first_metadata(partial)->chunk_count)
        return false;
    const PulsarEntry *earlier = &chunk_at(partial, (size_t)at)->entry;
    return bytes_equal(earlier->packed_metadata, chunk->entry.packed_metadata) &&
           bytes_equal(earlier->payload, chunk->entry.payload);
}

static size_t bytes_to_reserve(const PulsarParcel *chunk)
{
    const PulsarMetadata *metadata = chunk->entry.metadata;
    size_t overhead = pulsar_parcel_size(chunk) - chunk->entry.payload.len + CHUNK_SLACK_BYTES;
    return (size_t)metadata->chunks_total_size + (size_t)metadata->chunk_count * overhead;
}

static bool has_room(const PulsarAssembly *assembly, size_t bytes)
{
    return *assembly->reserved_bytes + bytes <= PULSAR_CHUNK_BYTES_MAX;
}

/* Whether it is a chunk that can be joined. Each chunk of an encrypted message is encrypted. */
static bool check_chunk(PulsarParcel *parcel)
{
    const PulsarMetadata *metadata = parcel->entry.metadata;
    if (parcel->defect || metadata->chunk_count <= 1)
        return false;
    if (metadata->n_encryption_keys > 0)
        mark_piece(parcel, "that is encrypted");
    else if (metadata->chunk_index < 0 || metadata->chunk_index >= metadata->chunk_count ||
             (int64_t)parcel->entry.payload.len > metadata->chunks_total_size)
        mark_piece(parcel, "that it does not fit");
    else if (metadata->chunks_total_size > PULSAR_PAYLOAD_BYTES_MAX ||
             bytes_to_reserve(parcel) > PULSAR_CHUNK_BYTES_MAX)
        mark_piece(parcel, "that takes more than 64 MiB");
    return !parcel->defect;
}

static Partial *begin(PulsarAssembly *assembly, const PulsarParcel *chunk)
{
    size_t bytes = bytes_to_reserve(chunk);
    if (!has_room(assembly, bytes)) {
        assembly->has_dropped = true;
        assembly->wanted_bytes = bytes;
        return NULL;
    }
    Partial *partial = g_new(Partial, 1);
    g_queue_push_tail(&assembly->partials, partial);
    *partial = (Partial){.chunks = g_ptr_array_new(),
                         .repeats = g_array_new(false, false, sizeof(PulsarPlace)),
                         .reserved_bytes = bytes,
                         .link = assembly->partials.tail};
    *assembly->reserved_bytes += bytes;
    g_tree_replace(assembly->by_uuid, (void *)&chunk->entry.metadata->chunk_uuid, partial);
    return partial;
}

static void add_chunk(PulsarAssembly *assembly, PulsarParcel *chunk, int64_t now_us, GQueue *ready)
{
    Partial *partial = g_tree_lookup(assembly->by_uuid, &chunk->entry.metadata->chunk_uuid);
    if (partial && is_repeat(partial, chunk)) {
        g_array_append_val(partial->repeats, chunk->place);
        partial = NULL;
    } else if (!partial || !is_next(partial, chunk)) {
        partial = assembly->has_dropped ? NULL : begin(assembly, chunk);
    }
    if (partial)
        append(assembly, partial, chunk, now_us, ready);
    else
        pulsar_parcel_free(chunk);
}

void pulsar_assembly_add(PulsarAssembly *assembly, PulsarParcel *parcel, int64_t now_us,
                         GQueue *ready)
{
    if (parcel->entry.checksum_is_wrong &&
        (assembly->has_dropped || !was_doubted(assembly, parcel))) {
        doubt(assembly, parcel);
        /* It may be the chunk that one of them waits for. */
        drop_partials(assembly);
    }
    if (check_chunk(parcel))
        add_chunk(assembly, parcel, now_us, ready);
    else if (assembly->has_dropped)
        pulsar_parcel_free(parcel);
    else
        g_queue_push_tail(ready, parcel);
}

void pulsar_assembly_expire(PulsarAssembly *assembly, int64_t before_us, GQueue *ready)
{
    bool has_doubt = false;
    for (GList *link = assembly->partials.head, *next = NULL; link; link = next) {
        Partial *partial = link->data;
        next = link->next;
        if (partial->heard_us < before_us && was_doubted(assembly, chunk_at(partial, 0)))
            give_up(assembly, partial, ready);
        else
            has_doubt |= partial->heard_us < before_us;
    }
    if (!has_doubt)
        return;
    /* All at once, so that the partition does not stand still while each has its time. */
    for (const GList *link = assembly->partials.head; link; link = link->next)
        doubt(assembly, chunk_at(link->data, 0));
    drop_partials(assembly);
}

bool pulsar_assembly_is_stopped(const PulsarAssembly *assembly)
{
    return assembly->has_dropped && assembly->partials.length == 0;
}

bool pulsar_assembly_wants_restart(const PulsarAssembly *assembly)
{
    return pulsar_assembly_is_stopped(assembly) && has_room(assembly, assembly->wanted_bytes);
}

void pulsar_assembly_restart(PulsarAssembly *assembly)
{
    drop_partials(assembly);
    g_tree_destroy(assembly->earlier_doubts);
    assembly->earlier_doubts = assembly->doubts;
    assembly->doubts = new_places();
    assembly->has_dropped = false;
    assembly->wanted_bytes = 0;
}
