/* broker/pulsar/drain/contents.c: compression, and batches, in which each message is the size of
 * its metadata, that metadata, and its payload. */
#include "broker/pulsar/drain/contents.h"

#include "base/clock.h"
#include "letter/body/compression.h"
#include "letter/header.h"
#include "letter/pulsar.h"

#include <zlib.h>

/* The Java client flushes its stream and never ends it, which only zlib itself can read. */
static GBytes *inflate_zlib(Bytes packed, size_t size)
{
    g_autofree uint8_t *plain = g_malloc(size + 1);
    z_stream stream = {.next_in = packed.data,
                       .avail_in = (uInt)packed.len,
                       .next_out = plain,
                       .avail_out = (uInt)size + 1};
    int result = inflateInit(&stream);
    g_assert(result == Z_OK);
    result = inflate(&stream, Z_SYNC_FLUSH);
    inflateEnd(&stream);
    if ((result != Z_OK && result != Z_STREAM_END) || stream.avail_in > 0)
        return NULL;
    return g_bytes_new_take(g_steal_pointer(&plain), stream.total_out);
}

/* NULL when it is damaged, or holds more than `size`. */
static GBytes *inflate_as(PulsarMetadata__Compression kind, Bytes packed, size_t size)
{
    if (packed.len == 0)
        return g_bytes_new_static("", 0);
    if (kind == PULSAR_METADATA__COMPRESSION__ZLIB)
        return inflate_zlib(packed, size);
    const char *name = kind == PULSAR_METADATA__COMPRESSION__LZ4    ? "lz4-raw"
                       : kind == PULSAR_METADATA__COMPRESSION__ZSTD ? "zstd"
                                                                    : "snappy-raw";
    const Compression *compression = compression_named(bytes_of_string(name));
    GBytes *plain = NULL;
    Error ignored;
    return compression_undo(&compression, packed, size, &plain, &ignored) ? plain : NULL;
}

/* Gives the defect, or NULL. */
static const char *inflate_payload(PulsarContents *contents)
{
    const PulsarEntry *entry = &contents->parcel->entry;
    PulsarMetadata__Compression kind = entry->metadata->compression;
    size_t size = entry->metadata->uncompressed_size;
    if (kind == PULSAR_METADATA__COMPRESSION__NONE)
        return NULL;
    if ((unsigned)kind > PULSAR_METADATA__COMPRESSION__SNAPPY)
        return "it is compressed in a way that dlo does not know";
    if (size > PULSAR_PAYLOAD_BYTES_MAX)
        return "its compressed payload inflates to more than 64 MiB";
    contents->inflated = inflate_as(kind, entry->payload, size);
    if (!contents->inflated || g_bytes_get_size(contents->inflated) != size)
        return "its compressed payload is damaged, or not as long as it says";
    contents->rest.rest = bytes_of(g_bytes_get_data(contents->inflated, NULL), size);
    return NULL;
}

/* NULL when it is damaged. */
static const PulsarItemMetadata *read_item(Arena *arena, WireReader *in, Bytes *payload)
{
    Bytes packed = wire_read_sized(in, 4);
    const PulsarItemMetadata *item = NULL;
    Error ignored;
    if (in->failed ||
        !proto_unpack(arena, &pulsar_item_metadata__descriptor, packed, &item, &ignored) ||
        item->payload_size < 0)
        return NULL;
    *payload = wire_read(in, (size_t)item->payload_size);
    return in->failed ? NULL : item;
}

/* Before the first is given, so that no message is both a letter and part of a damaged one. */
static bool holds_items(WireReader in, int count)
{
    for (int i = 0; i < count; i++) {
        g_autoptr(Arena) arena = arena_new();
        Bytes payload;
        if (!read_item(arena, &in, &payload))
            return false;
    }
    return count > 0 && in.rest.len == 0;
}

static const char *unpack(PulsarContents *contents)
{
    const PulsarMetadata *metadata = contents->parcel->entry.metadata;
    if (metadata->n_encryption_keys > 0)
        return "its payload is encrypted";
    const char *defect = inflate_payload(contents);
    if (defect || !metadata->has_batch_size)
        return defect;
    if (!holds_items(contents->rest, metadata->batch_size))
        return "it is a batch that does not hold the messages that it says";
    contents->is_batch = true;
    contents->count = metadata->batch_size;
    return NULL;
}

PulsarContents pulsar_contents_open(PulsarParcel *parcel)
{
    PulsarContents contents = {.parcel = parcel, .count = 1, .rest.rest = parcel->entry.payload};
    contents.defect = parcel->defect ? parcel->defect : unpack(&contents);
    return contents;
}

/* What a batch says of each message, an entry that is no batch says of itself. */
static PulsarItemMetadata item_of_entry(const PulsarMetadata *metadata)
{
    return (PulsarItemMetadata){
        .n_properties = metadata->n_properties,
        .properties = metadata->properties,
        .has_key = metadata->has_key,
        .key = metadata->key,
        .key_is_base64 = metadata->key_is_base64,
        .null_key = metadata->null_key,
        .has_ordering_key = metadata->has_ordering_key,
        .ordering_key = metadata->ordering_key,
        .event_time_ms = metadata->event_time_ms,
        .null_value = metadata->null_value,
    };
}

static void add_item(Arena *arena, const PulsarItemMetadata *item, Message *message)
{
    PulsarProperties *pulsar = message->pulsar;
    message->headers = ARENA_NEW(arena, Header *, item->n_properties);
    for (size_t i = 0; i < item->n_properties; i++)
        message->headers[message->n_headers++] =
            header_new_text(arena, bytes_copy(arena, item->properties[i]->key),
                            bytes_copy(arena, item->properties[i]->value));
    if (item->has_key)
        pulsar_key_set(arena, message, bytes_copy(arena, item->key), item->key_is_base64);
    pulsar->null_key = item->null_key;
    if (item->has_ordering_key) {
        pulsar->ordering_key_value_case = PULSAR_PROPERTIES__ORDERING_KEY_VALUE_ORDERING_KEY;
        pulsar->ordering_key = bytes_copy(arena, item->ordering_key);
    }
    pulsar->event_time = item->event_time_ms;
}

static void add_entry(Arena *arena, const PulsarMetadata *metadata, Message *message)
{
    PulsarProperties *pulsar = message->pulsar;
    pulsar->publish_time = metadata->publish_time_ms;
    pulsar->producer_name = bytes_copy(arena, metadata->producer_name);
    pulsar->schema_version = bytes_copy(arena, metadata->schema_version);
    pulsar->schema_id = bytes_copy(arena, metadata->schema_id);
    pulsar->encrypted = metadata->n_encryption_keys > 0;
    uint64_t time_ms = pulsar->event_time > 0 ? pulsar->event_time : pulsar->publish_time;
    if (time_ms > 0 && time_ms <= INT64_MAX / MILLISECOND_US)
        message->time = timestamp_new(arena, (int64_t)time_ms * MILLISECOND_US);
}

Message *pulsar_contents_next(PulsarContents *contents, Arena *arena)
{
    g_assert(contents->taken < contents->count);
    contents->taken++;
    const PulsarEntry *entry = &contents->parcel->entry;
    Message *message = PROTO_NEW(arena, message);
    message->pulsar = PROTO_NEW(arena, pulsar_properties);
    Bytes payload = contents->defect ? entry->payload : contents->rest.rest;
    g_autoptr(Arena) scratch = arena_new();
    PulsarItemMetadata item = {0};
    if (entry->metadata) {
        item = contents->is_batch ? *read_item(scratch, &contents->rest, &payload)
                                  : item_of_entry(entry->metadata);
        add_item(arena, &item, message);
        add_entry(arena, entry->metadata, message);
    }
    if (contents->defect)
        message->pulsar->metadata_bytes = bytes_copy(arena, entry->packed_metadata);
    if (!item.null_value || payload.len > 0)
        message_set_body(message, bytes_copy(arena, payload));
    return message;
}

void pulsar_contents_close(PulsarContents *contents)
{
    pulsar_parcel_free(contents->parcel);
    g_bytes_unref(contents->inflated);
    *contents = (PulsarContents){0};
}
