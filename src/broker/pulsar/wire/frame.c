/* broker/pulsar/wire/frame.c: size, command size, command; and for an entry a mark, a checksum of
 * the rest, metadata size, metadata, payload. */
#include "broker/pulsar/wire/frame.h"

#include "base/crc32c.h"
#include "base/wire.h"

enum {
    CHECKSUM_MARK = 0x0e01,
    BROKER_METADATA_MARK = 0x0e02,
    DISPATCH_BYTES_MAX = 64 << 10,
};

/* NULL for a type that dlo does not know. */
static const void **body_slot(PulsarCommand *command)
{
    const ProtobufCFieldDescriptor *field = protobuf_c_message_descriptor_get_field(
        &pulsar_command__descriptor, (unsigned)command->type);
    if (!field || field->type != PROTOBUF_C_TYPE_MESSAGE)
        return NULL;
    return (const void **)((char *)command + field->offset);
}

static bool read_command(Arena *arena, Bytes packed, const PulsarCommand **out)
{
    PulsarCommand *command = NULL;
    Error ignored;
    if (!proto_unpack(arena, &pulsar_command__descriptor, packed, &command, &ignored))
        return false;
    const void **body = body_slot(command);
    *out = command;
    return !body || *body;
}

static bool refuse_size(size_t length, size_t bytes_max, Error *err)
{
    return error_set(err, ERROR_TOO_LARGE, "Pulsar sent a frame of %zu bytes, and the limit is %zu",
                     length, bytes_max);
}

bool pulsar_frame_read(Arena *arena, Bytes bytes, size_t bytes_max, PulsarFrame *out, size_t *size,
                       Error *err)
{
    *out = (PulsarFrame){0};
    *size = 0;
    WireReader in = {.rest = bytes};
    size_t length = wire_read_number(&in, 4);
    bool is_too_large = length > bytes_max;
    if (in.failed || (!is_too_large && in.rest.len < length))
        return true;

    WireReader frame = {.rest = bytes_slice(in.rest, 0, length)};
    size_t command_size = wire_read_number(&frame, 4);
    Bytes packed = wire_read(&frame, command_size);
    if (is_too_large && command_size > MIN(bytes_max / 2, DISPATCH_BYTES_MAX))
        return refuse_size(length, bytes_max, err);
    if (is_too_large && frame.failed && in.rest.len < length)
        return true;
    const PulsarCommand *command = NULL;
    if (frame.failed || !read_command(arena, packed, &command))
        return error_set(err, ERROR_CORRUPT, "Pulsar sent a frame that holds no valid command");
    if (is_too_large && command->type != PULSAR_COMMAND__TYPE__MESSAGE)
        return refuse_size(length, bytes_max, err);
    *out = (PulsarFrame){command, is_too_large ? BYTES("") : frame.rest, is_too_large};
    *size = 4 + length;
    return true;
}

static bool skip_mark(WireReader *in, uint64_t mark)
{
    WireReader after = *in;
    if (wire_read_number(&after, 2) != mark)
        return false;
    *in = after;
    return true;
}

PulsarEntry pulsar_entry_read(Arena *arena, Bytes bytes)
{
    PulsarEntry entry = {.payload = bytes};
    WireReader in = {.rest = bytes};
    if (skip_mark(&in, BROKER_METADATA_MARK))
        wire_read_sized(&in, 4);
    if (skip_mark(&in, CHECKSUM_MARK)) {
        uint64_t checksum = wire_read_number(&in, 4);
        entry.checksum_is_wrong = checksum != crc32c_of(in.rest);
    }
    Bytes packed = wire_read_sized(&in, 4);
    Error ignored;
    if (in.failed ||
        !proto_unpack(arena, &pulsar_metadata__descriptor, packed, &entry.metadata, &ignored))
        return entry;
    entry.packed_metadata = packed;
    entry.payload = in.rest;
    return entry;
}

static void put_sized_message(GString *out, const void *message)
{
    size_t size = protobuf_c_message_get_packed_size(message);
    wire_put_number(out, 4, size);
    size_t at = out->len;
    g_string_set_size(out, at + size);
    protobuf_c_message_pack(message, (uint8_t *)out->str + at);
}

static void put_command(GString *out, PulsarCommand__Type type, const void *body)
{
    PulsarCommand command = PULSAR_COMMAND__INIT;
    command.type = type;
    const void **slot = body_slot(&command);
    g_assert(slot);
    *slot = body;
    put_sized_message(out, &command);
}

void pulsar_frame_put(GString *out, PulsarCommand__Type type, const void *body)
{
    size_t begin = wire_begin_sized(out);
    put_command(out, type, body);
    wire_end_sized(out, begin);
}

void pulsar_frame_put_entry(GString *out, PulsarCommand__Type type, const void *body,
                            const PulsarMetadata *metadata, Bytes payload)
{
    size_t begin = wire_begin_sized(out);
    put_command(out, type, body);
    wire_put_number(out, 2, CHECKSUM_MARK);
    wire_put_number(out, 4, 0);
    size_t checked = out->len;
    put_sized_message(out, metadata);
    wire_put(out, payload);
    wire_set_number(out, checked - 4, 4,
                    crc32c_of(bytes_of(out->str + checked, out->len - checked)));
    wire_end_sized(out, begin);
}
