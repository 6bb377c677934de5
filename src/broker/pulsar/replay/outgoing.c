/* broker/pulsar/replay/outgoing.c: one message an entry. One that is too large for that was
 * compressed or sent in chunks by its own producer, and is so again. */
#include "broker/pulsar/replay/outgoing.h"

#include "base/clock.h"
#include "letter/pulsar.h"

#include <inttypes.h>
#include <zlib.h>

enum {
    CHUNK_FIELDS_BYTES = 32, /* At most, for the three numbers. */
    CHUNK_BYTES_MIN = 64,
};

#define SET(metadata, field, value) ((metadata)->has_##field = true, (metadata)->field = (value))

static void add_properties(Arena *arena, const Message *message, PulsarMetadata *metadata)
{
    metadata->properties = ARENA_NEW(arena, PulsarPair *, message->n_headers);
    for (size_t i = 0; i < message->n_headers; i++) {
        PulsarPair *pair = PROTO_NEW(arena, pulsar_pair);
        pair->key = message->headers[i]->name;
        pair->value = header_to_text(arena, message->headers[i]);
        metadata->properties[metadata->n_properties++] = pair;
    }
}

static void add_keys(Arena *arena, const Message *message, PulsarMetadata *metadata)
{
    const PulsarProperties *pulsar = message->pulsar;
    if (message->key_value_case) {
        SET(metadata, key, pulsar_key_text(arena, message));
        SET(metadata, key_is_base64, pulsar->key_encoding != 0);
    }
    if (pulsar->null_key)
        SET(metadata, null_key, true);
    if (pulsar->ordering_key_value_case)
        SET(metadata, ordering_key, pulsar->ordering_key);
}

/* The payload is as it came, so it needs all that says how to open it. */
static bool add_encryption(Arena *arena, const Publication *publication, PulsarMetadata *metadata,
                           Error *err)
{
    const PulsarProperties *pulsar = publication->message->pulsar;
    const PulsarMetadata *stored =
        proto_unpack_own(arena, &pulsar_metadata__descriptor, pulsar->metadata_bytes);
    if (!stored || stored->n_encryption_keys == 0 || stored->chunk_count > 1)
        return error_set(err, ERROR_INVALID,
                         "its payload is damaged or incomplete, and a consumer would drop it");
    if (stored->has_batch_size && !publication->is_return)
        return error_set(
            err, ERROR_INVALID,
            "it is an encrypted batch, whose properties dlo cannot change: use --return");
    metadata->encryption_keys = stored->encryption_keys;
    metadata->n_encryption_keys = stored->n_encryption_keys;
#define COPY(field) (metadata->has_##field = stored->has_##field, metadata->field = stored->field)
    COPY(encryption_algorithm);
    COPY(encryption_parameter);
    COPY(compression);
    COPY(uncompressed_size);
    COPY(batch_size);
#undef COPY
    return true;
}

bool pulsar_outgoing_of(Arena *arena, const Publication *publication, Bytes schema_version,
                        PulsarOutgoing *out, Error *err)
{
    const Message *message = publication->message;
    const PulsarProperties *pulsar = message->pulsar;
    PulsarMetadata *metadata = PROTO_NEW(arena, pulsar_metadata);
    *out = (PulsarOutgoing){metadata, message_body(message)};
    add_properties(arena, message, metadata);
    add_keys(arena, message, metadata);
    SET(metadata, uncompressed_size, (uint32_t)out->payload.len);
    if (!message_has_body(message))
        SET(metadata, null_value, true);
    if (pulsar->event_time != 0)
        SET(metadata, event_time_ms, pulsar->event_time);
    if (schema_version.len > 0)
        SET(metadata, schema_version, schema_version);
    if (pulsar->schema_id.len > 0)
        SET(metadata, schema_id, pulsar->schema_id);
    return pulsar->metadata_bytes.len == 0 || add_encryption(arena, publication, metadata, err);
}

/* Every client reads zlib. */
static void compress_payload(Arena *arena, PulsarOutgoing *outgoing)
{
    Bytes plain = outgoing->payload;
    uLongf size = compressBound(plain.len);
    uint8_t *packed = ARENA_NEW(arena, uint8_t, size);
    if (compress(packed, &size, plain.data, plain.len) != Z_OK || size >= plain.len)
        return;
    outgoing->payload = bytes_of(packed, size);
    SET(outgoing->metadata, compression, PULSAR_METADATA__COMPRESSION__ZLIB);
}

static bool fits(PulsarOutgoing outgoing, PulsarSender sender)
{
    return pulsar_metadata__get_packed_size(outgoing.metadata) + outgoing.payload.len <=
           sender.message_bytes_max;
}

static bool put_chunks(Arena *arena, PulsarOutgoing outgoing, PulsarSender sender, PulsarSend *send,
                       GString *out, size_t *frames, Error *err)
{
    PulsarMetadata *metadata = outgoing.metadata;
    SET(metadata, chunk_uuid,
        bytes_of_string(arena_printf(arena, "%s-%" PRIu64, sender.name, sender.sequence_id)));
    size_t overhead = pulsar_metadata__get_packed_size(metadata) + CHUNK_FIELDS_BYTES;
    if (metadata->n_encryption_keys > 0 || overhead + CHUNK_BYTES_MIN > sender.message_bytes_max)
        return error_set(err, ERROR_TOO_LARGE,
                         "%s larger than the broker's maxMessageSize of %zu bytes",
                         metadata->n_encryption_keys > 0 ? "it is encrypted, and"
                                                         : "its properties and keys are",
                         sender.message_bytes_max);
    size_t size = sender.message_bytes_max - overhead;
    *frames = (outgoing.payload.len + size - 1) / size;
    SET(send, is_chunk, true);
    SET(metadata, chunk_count, (int32_t)*frames);
    SET(metadata, chunks_total_size, (int32_t)outgoing.payload.len);
    for (size_t i = 0; i < *frames; i++) {
        SET(metadata, chunk_index, (int32_t)i);
        pulsar_frame_put_entry(out, PULSAR_COMMAND__TYPE__SEND, send, metadata,
                               bytes_slice(outgoing.payload, i * size, (i + 1) * size));
    }
    return true;
}

bool pulsar_outgoing_put(Arena *arena, PulsarOutgoing outgoing, PulsarSender sender, GString *out,
                         size_t *frames, Error *err)
{
    PulsarMetadata *metadata = outgoing.metadata;
    metadata->producer_name = bytes_of_string(sender.name);
    metadata->sequence_id = sender.sequence_id;
    metadata->publish_time_ms = (uint64_t)(clock_now_us() / MILLISECOND_US);
    PulsarSend send = PULSAR_SEND__INIT;
    send.producer_id = sender.id;
    send.sequence_id = sender.sequence_id;
    if (metadata->has_batch_size)
        SET(&send, message_count, metadata->batch_size);
    if (!fits(outgoing, sender) && metadata->n_encryption_keys == 0)
        compress_payload(arena, &outgoing);
    if (!fits(outgoing, sender))
        return put_chunks(arena, outgoing, sender, &send, out, frames, err);
    *frames = 1;
    pulsar_frame_put_entry(out, PULSAR_COMMAND__TYPE__SEND, &send, metadata, outgoing.payload);
    return true;
}
