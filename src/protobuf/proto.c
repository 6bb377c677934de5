/* protobuf/proto.c: packing, and unpacking that guards against protobuf-c's blind spots. */
#include "protobuf/proto.h"

#include <string.h>

/* The smallest real header takes about 20 times its wire size; a list of empty messages, 80. */
enum {
    UNPACK_BASE_BYTES = 4 << 20,
    UNPACK_FACTOR = 32,
    UNPACK_EXTRA_MAX_BYTES = 128 << 20
};

void *proto_new(Arena *arena, const ProtobufCMessageDescriptor *type)
{
    void *message = arena_alloc(arena, 1, type->sizeof_message);
    protobuf_c_message_init(type, message);
    return message;
}

Bytes proto_pack(Arena *arena, const void *message)
{
    uint8_t *data = arena_alloc(arena, protobuf_c_message_get_packed_size(message), 1);
    return bytes_of(data, protobuf_c_message_pack(message, data));
}

typedef struct {
    Arena *arena;
    size_t allowance;
    bool exhausted;
} Budget;

static void *budget_alloc(void *context, size_t size)
{
    Budget *budget = context;
    budget->exhausted |= size > budget->allowance;
    if (budget->exhausted)
        return NULL;
    budget->allowance -= size;
    return arena_alloc(budget->arena, size, 1);
}

static void budget_free(void *context G_GNUC_UNUSED, void *memory G_GNUC_UNUSED)
{
}

static bool read_varint(Bytes wire, size_t *at, uint64_t *value)
{
    *value = 0;
    for (unsigned shift = 0; *at < wire.len && shift < 64; shift += 7) {
        uint8_t byte = wire.data[(*at)++];
        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

/* Reads one field. `content` is empty unless the field is length-prefixed. */
static bool read_field(Bytes wire, size_t *at, unsigned *number, Bytes *content)
{
    uint64_t tag = 0;
    uint64_t value = 0;
    if (!read_varint(wire, at, &tag))
        return false;
    *number = (unsigned)(tag >> 3);
    *content = BYTES("");
    switch (tag & 7) {
    case PROTOBUF_C_WIRE_TYPE_VARINT:
        return read_varint(wire, at, &value);
    case PROTOBUF_C_WIRE_TYPE_64BIT:
        *at += 8;
        return true;
    case PROTOBUF_C_WIRE_TYPE_32BIT:
        *at += 4;
        return true;
    case PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED:
        if (!read_varint(wire, at, &value) || value > wire.len - *at)
            return false;
        *content = bytes_of(wire.data + *at, value);
        *at += value;
        return true;
    default:
        return false;
    }
}

/* protobuf-c would cut a C string at a NUL in silence. This finds such strings and, with `spoil`,
 * makes them invalid UTF-8 instead, which proto_check then refuses by name. */
static bool find_nul(const ProtobufCMessageDescriptor *type, Bytes wire, bool spoil)
{
    bool found = false;
    unsigned number = 0;
    Bytes content;
    for (size_t at = 0; read_field(wire, &at, &number, &content);) {
        const ProtobufCFieldDescriptor *field =
            content.len > 0 ? protobuf_c_message_descriptor_get_field(type, number) : NULL;
        if (field && field->type == PROTOBUF_C_TYPE_MESSAGE)
            found |= find_nul(field->descriptor, content, spoil);
        uint8_t *nul = field && field->type == PROTOBUF_C_TYPE_STRING
                           ? memchr(content.data, 0, content.len)
                           : NULL;
        found |= nul != NULL;
        if (nul && spoil)
            *nul = 0xff;
    }
    return found;
}

static bool drop_unknown_fields(const ProtoPath *path, void *value, void *context G_GNUC_UNUSED)
{
    if (path->field->type == PROTOBUF_C_TYPE_MESSAGE)
        (*(ProtobufCMessage **)value)->n_unknown_fields = 0;
    return true;
}

static ProtobufCMessage *unpack(Budget *budget, const ProtobufCMessageDescriptor *type, Bytes wire)
{
    ProtobufCAllocator allocator = {budget_alloc, budget_free, budget};
    return protobuf_c_message_unpack(type, &allocator, wire.len, wire.data);
}

bool proto_unpack(Arena *arena, const ProtobufCMessageDescriptor *type, Bytes packed,
                  void *message_out, Error *err)
{
    if (find_nul(type, packed, false)) {
        packed = bytes_copy(arena, packed);
        find_nul(type, packed, true);
    }
    size_t allowance =
        UNPACK_BASE_BYTES + packed.len + MIN(UNPACK_FACTOR * packed.len, UNPACK_EXTRA_MAX_BYTES);
    Budget budget = {arena, allowance, false};
    ProtobufCMessage *message = unpack(&budget, type, packed);
    if (budget.exhausted)
        return error_set(err, ERROR_TOO_LARGE,
                         "%s has too many fields: its %zu bytes need more than the limit of %zu "
                         "bytes of memory",
                         type->name, packed.len, allowance);
    if (!message)
        return error_set(err, ERROR_INVALID, "not a valid %s", type->name);
    message->n_unknown_fields = 0;
    proto_walk(message, drop_unknown_fields, NULL);
    *(void **)message_out = message;
    return true;
}

void *proto_unpack_own(Arena *arena, const ProtobufCMessageDescriptor *type, Bytes packed)
{
    Budget unlimited = {arena, SIZE_MAX, false};
    return unpack(&unlimited, type, packed);
}

void *proto_copy(Arena *arena, const void *message)
{
    g_autoptr(Arena) scratch = arena_new();
    return proto_unpack_own(arena, ((const ProtobufCMessage *)message)->descriptor,
                            proto_pack(scratch, message));
}

const char *proto_enum_word(Arena *arena, const ProtobufCEnumDescriptor *type, int value)
{
    const ProtobufCEnumValue *named = protobuf_c_enum_descriptor_get_value(type, value);
    if (!named || value == 0)
        return "unknown";
    /* Every value has the prefix that the zero value has before UNSPECIFIED. */
    size_t prefix = strlen(type->values[0].name) - strlen("UNSPECIFIED");
    g_autofree char *word = g_ascii_strdown(named->name + prefix, -1);
    return arena_strdup(arena, word);
}
