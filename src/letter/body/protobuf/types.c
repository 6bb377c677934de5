/* letter/body/protobuf/types.c: the scalar types, and finding things in a schema. */
#include "letter/body/protobuf/types.h"

#include <string.h>

enum {
    SCHEMA_MEMORY_MAX = 64 << 20
};

#define SCALAR(type_name, type_kind, wire, bits)                                                   \
    {                                                                                              \
        .name = (type_name), .kind = (type_kind), .wire_type = (wire), .is_32_bits = (bits) == 32  \
    }
static const ProtobufType scalars[] = {
    [1] = SCALAR("double", KIND_REAL, WIRE_FIXED64, 64),
    [2] = SCALAR("float", KIND_REAL, WIRE_FIXED32, 32),
    [3] = SCALAR("int64", KIND_SIGNED, WIRE_VARINT, 64),
    [4] = SCALAR("uint64", KIND_UNSIGNED, WIRE_VARINT, 64),
    [5] = SCALAR("int32", KIND_SIGNED, WIRE_VARINT, 32),
    [6] = SCALAR("fixed64", KIND_UNSIGNED, WIRE_FIXED64, 64),
    [7] = SCALAR("fixed32", KIND_UNSIGNED, WIRE_FIXED32, 32),
    [8] = SCALAR("bool", KIND_BOOL, WIRE_VARINT, 64),
    [9] = SCALAR("string", KIND_STRING, WIRE_LENGTH, 0),
    [12] = SCALAR("bytes", KIND_BYTES, WIRE_LENGTH, 0),
    [13] = SCALAR("uint32", KIND_UNSIGNED, WIRE_VARINT, 32),
    [15] = SCALAR("sfixed32", KIND_SIGNED, WIRE_FIXED32, 32),
    [16] = SCALAR("sfixed64", KIND_SIGNED, WIRE_FIXED64, 64),
    [17] = SCALAR("sint32", KIND_ZIGZAG, WIRE_VARINT, 32),
    [18] = SCALAR("sint64", KIND_ZIGZAG, WIRE_VARINT, 64),
};

const ProtobufType *protobuf_scalar_named(Bytes name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(scalars); i++)
        if (scalars[i].name && bytes_is(name, scalars[i].name))
            return &scalars[i];
    return NULL;
}

const ProtobufType *protobuf_scalar_numbered(uint64_t number)
{
    return number < G_N_ELEMENTS(scalars) && scalars[number].name ? &scalars[number] : NULL;
}

static int compare_name_to_type(const void *name, const void *type)
{
    return bytes_compare(*(const Bytes *)name, bytes_of_string((*(ProtobufType **)type)->name));
}

static const ProtobufType *own_type(const ProtobufSchema *schema, Bytes name)
{
    if (!schema || schema->type_count == 0)
        return NULL;
    ProtobufType **found = bsearch(&name, schema->types, schema->type_count, sizeof(ProtobufType *),
                                   compare_name_to_type);
    return found ? *found : NULL;
}

const ProtobufType *protobuf_type_named(const ProtobufSchema *schema, Bytes name)
{
    const uint8_t *slash = name.len > 0 ? memrchr(name.data, '/', name.len) : NULL;
    if (slash)
        name = bytes_slice(name, (size_t)(slash - name.data) + 1, name.len);
    name = bytes_slice(name, bytes_has_prefix(name, "."), name.len);
    const ProtobufType *own = own_type(schema, name);
    return own ? own : own_type(schema->builtin, name);
}

const ProtobufField *protobuf_field_numbered(const ProtobufType *type, uint32_t number)
{
    ProtobufField **fields = type->fields.items;
    /* No field lies after the place of its number, and most lie at it. */
    size_t high = MIN(type->fields.count, number);
    if (high > 0 && fields[high - 1]->number == number)
        return fields[high - 1];
    for (size_t low = 0; low < high;) {
        size_t middle = (low + high) / 2;
        if (fields[middle]->number == number)
            return fields[middle];
        if (fields[middle]->number < number)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

const ProtobufField *protobuf_field_named(const ProtobufType *type, Bytes name)
{
    for (size_t i = 0; i < type->fields.count; i++)
        if (bytes_equal(type->fields.items[i]->name, name))
            return type->fields.items[i];
    return NULL;
}

/* Of a number's aliases, the first is its name. */
const char *protobuf_enum_name(const ProtobufType *type, int32_t number)
{
    size_t low = 0;
    for (size_t high = type->value_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (type->values[middle].number < number)
            low = middle + 1;
        else
            high = middle;
    }
    bool is_found = low < type->value_count && type->values[low].number == number;
    return is_found ? type->values[low].name : NULL;
}

uint64_t protobuf_integer(const ProtobufType *type, Bytes content)
{
    uint64_t bits = protobuf_bits(type->wire_type, content);
    if (type->is_32_bits)
        bits = (uint32_t)bits;
    switch (type->kind) {
    case KIND_BOOL:
        return bits != 0;
    case KIND_ZIGZAG:
        return (uint64_t)protobuf_unzigzag(bits);
    case KIND_SIGNED:
    case KIND_ENUM:
        return type->is_32_bits ? (uint64_t)(int32_t)bits : bits;
    default:
        return bits;
    }
}

ProtobufFile *protobuf_add_file(Arena *arena, ProtobufSchema *schema, const char *name)
{
    ProtobufFile *file = ARENA_NEW(arena, ProtobufFile, 1);
    *file = (ProtobufFile){.name = name, .syntax = "proto2", .scope = {.name = "", .file = file}};
    ARENA_APPEND(arena, schema->files, schema->file_count, file);
    return file;
}

ProtobufType *protobuf_add_type(Arena *arena, ProtobufType *scope, ProtobufKind kind)
{
    ProtobufType *type = ARENA_NEW(arena, ProtobufType, 1);
    *type = (ProtobufType){.name = "",
                           .kind = kind,
                           .wire_type = kind == KIND_ENUM ? WIRE_VARINT : WIRE_LENGTH,
                           .is_32_bits = kind == KIND_ENUM,
                           .file = scope->file,
                           .whole = {.type = type}};
    ARENA_APPEND(arena, scope->nested, scope->nested_count, type);
    return type;
}

ProtobufField *protobuf_add_field(Arena *arena, ProtobufFields *fields)
{
    ProtobufField *field = ARENA_NEW(arena, ProtobufField, 1);
    field->name = BYTES("");
    field->type_name = "";
    ARENA_APPEND(arena, fields->items, fields->count, field);
    return field;
}

bool protobuf_check_size(const Arena *arena, Error *err)
{
    return arena_size(arena) <= SCHEMA_MEMORY_MAX ||
           error_set(err, ERROR_TOO_LARGE, "the schema takes more than the limit of %d MiB",
                     SCHEMA_MEMORY_MAX >> 20);
}

bool protobuf_blame(const ProtobufFile *file, size_t line, Error *err)
{
    if (line == 0)
        return *file->name && error_wrap(err, "%s", file->name);
    return error_wrap(err, "%s%sline %zu", file->name, *file->name ? ", " : "", line);
}
