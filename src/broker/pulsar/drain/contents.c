/* broker/pulsar/drain/contents.c: compression, and batches, in which each message is the size of
 * its metadata, that metadata, and its payload. */
#include "broker/pulsar/drain/contents.h"

#include "base/clock.h"
#include "letter/body/compression.h"
#include "letter/header.h"
#include "letter/pulsar.h"

/* NULL for one that dlo does not know. */
static const Compression *compression_of(PulsarMetadata__Compression kind)
{
    switch (kind) {
    case PULSAR_METADATA__COMPRESSION__LZ4:
        return compression_named(BYTES("lz4-raw"));
    case PULSAR_METADATA__COMPRESSION__ZLIB:
        return compression_named(BYTES("zlib"));
    case PULSAR_METADATA__COMPRESSION__ZSTD:
        return compression_named(BYTES("zstd"));
    case PULSAR_METADATA__COMPRESSION__SNAPPY:
        return compression_named(BYTES("snappy-raw"));
    default:
        return NULL;
    }
}

/* Gives the defect, or NULL. */
static const char *inflate_payload(PulsarContents *contents)
{
    const PulsarEntry *entry = &contents->parcel->entry;
    if (entry->metadata->compression == PULSAR_METADATA__COMPRESSION__NONE)
        return NULL;
    const Compression *compression = compression_of(entry->metadata->compression);
    size_t size = entry->metadata->uncompressed_size;
    Error ignored;
    if (!compression)
        return "it is compressed in a way that dlo does not know";
    if (size > PULSAR_PAYLOAD_BYTES_MAX)
        return "its compressed payload inflates to more than 64 MiB";
    if (!compression_undo(&compression, entry->payload, size, &contents->inflated, &ignored) ||
        g_bytes_get_size(contents->inflated) != size)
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
