/* protobuf/field.c: how protobuf-c lays fields out in its structs. */
#include "protobuf/field.h"

#include <string.h>

size_t proto_field_size(const ProtobufCFieldDescriptor *field)
{
    switch (field->type) {
    case PROTOBUF_C_TYPE_STRING:
    case PROTOBUF_C_TYPE_MESSAGE:
        return sizeof(void *);
    case PROTOBUF_C_TYPE_BYTES:
        return sizeof(Bytes);
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_SINT64:
    case PROTOBUF_C_TYPE_SFIXED64:
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_FIXED64:
    case PROTOBUF_C_TYPE_DOUBLE:
        return 8;
    default:
        return 4;
    }
}

/* Descriptors have no flag for a map: it is a list of the entries that protoc makes up. */
bool proto_field_is_map(const ProtobufCFieldDescriptor *field)
{
    if (field->type != PROTOBUF_C_TYPE_MESSAGE || field->label != PROTOBUF_C_LABEL_REPEATED)
        return false;
    const ProtobufCMessageDescriptor *entry = field->descriptor;
    return entry->n_fields == 2 && strcmp(entry->fields[0].name, "key") == 0 &&
           strcmp(entry->fields[1].name, "value") == 0 && g_str_has_suffix(entry->name, "Entry");
}

bool proto_field_is_oneof(const ProtobufCFieldDescriptor *field)
{
    return field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF;
}

/* A list's length, or the number of the field that a oneof holds. */
static void *quantifier_of(const void *message, const ProtobufCFieldDescriptor *field)
{
    return (char *)message + field->quantifier_offset;
}

size_t proto_field_values(const void *message, const ProtobufCFieldDescriptor *field, char **values)
{
    *values = (char *)message + field->offset;
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        *values = *(char **)*values;
        return *(size_t *)quantifier_of(message, field);
    }
    if (proto_field_is_oneof(field) && *(uint32_t *)quantifier_of(message, field) != field->id)
        return 0;
    bool is_pointer =
        field->type == PROTOBUF_C_TYPE_MESSAGE || field->type == PROTOBUF_C_TYPE_STRING;
    return !is_pointer || *(void **)*values != NULL;
}

bool proto_field_is_set(const void *message, const ProtobufCFieldDescriptor *field)
{
    char *value = NULL;
    if (proto_field_values(message, field, &value) == 0)
        return false;
    if (field->label == PROTOBUF_C_LABEL_REPEATED || proto_field_is_oneof(field))
        return true;
    if (field->type == PROTOBUF_C_TYPE_STRING)
        return **(char **)value != '\0';
    if (field->type == PROTOBUF_C_TYPE_BYTES)
        return ((Bytes *)value)->len > 0;
    return memcmp(value, &(uint64_t){0}, proto_field_size(field)) != 0;
}

void *proto_field_add(Arena *arena, void *message, const ProtobufCFieldDescriptor *field)
{
    char *value = (char *)message + field->offset;
    if (proto_field_is_oneof(field))
        *(uint32_t *)quantifier_of(message, field) = field->id;
    if (field->label != PROTOBUF_C_LABEL_REPEATED)
        return value;
    char **items = (char **)value;
    size_t *count = quantifier_of(message, field);
    size_t size = proto_field_size(field);
    *items = arena_grow(arena, *items, *count, size);
    return *items + (*count)++ * size;
}

void proto_field_clear(void *message, const ProtobufCFieldDescriptor *field)
{
    char *value = NULL;
    if (proto_field_values(message, field, &value) == 0)
        return;
    if (field->label == PROTOBUF_C_LABEL_REPEATED)
        *(size_t *)quantifier_of(message, field) = 0;
    else if (proto_field_is_oneof(field))
        *(uint32_t *)quantifier_of(message, field) = 0;
    else if (field->type == PROTOBUF_C_TYPE_STRING)
        *(const char **)value = protobuf_c_empty_string;
    else
        memset(value, 0, proto_field_size(field));
}
