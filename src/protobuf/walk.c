/* protobuf/walk.c: visiting the fields of any message, and checking their values. */
#include "base/clock.h"
#include "protobuf/field.h"

#include <string.h>

static bool is_visited(ProtobufCType type)
{
    return type == PROTOBUF_C_TYPE_STRING || type == PROTOBUF_C_TYPE_MESSAGE ||
           type == PROTOBUF_C_TYPE_BYTES || type == PROTOBUF_C_TYPE_ENUM;
}

static bool walk(const ProtobufCMessage *message, const ProtoPath *parent, ProtoVisit *visit,
                 void *context)
{
    for (unsigned f = 0; f < message->descriptor->n_fields; f++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[f];
        char *values = NULL;
        size_t count = is_visited(field->type) ? proto_field_values(message, field, &values) : 0;
        for (size_t i = 0; i < count; i++) {
            ProtoPath path = {parent, field, i};
            void *value = values + i * proto_field_size(field);
            if (!visit(&path, value, context))
                return false;
            if (field->type == PROTOBUF_C_TYPE_MESSAGE &&
                !walk(*(ProtobufCMessage **)value, &path, visit, context))
                return false;
        }
    }
    return true;
}

bool proto_walk(const void *message, ProtoVisit *visit, void *context)
{
    return walk(message, NULL, visit, context);
}

char *proto_path_format(Arena *arena, const ProtoPath *path)
{
    const char *parent = path->parent ? proto_path_format(arena, path->parent) : "";
    const char *dot = path->parent ? "." : "";
    if (path->field->label == PROTOBUF_C_LABEL_REPEATED)
        return arena_printf(arena, "%s%s%s[%zu]", parent, dot, path->field->name, path->index);
    return arena_printf(arena, "%s%s%s", parent, dot, path->field->name);
}

bool proto_field_is_binary(const ProtobufCFieldDescriptor *field)
{
    static const char *const names[] = {"body",   "key",          "content",   "data",
                                        "digest", "ordering_key", "schema_id", "schema_version",
                                        NULL};
    return field->type == PROTOBUF_C_TYPE_BYTES &&
           (g_strv_contains(names, field->name) || g_str_has_suffix(field->name, "bytes"));
}

static const char *fault_of(const ProtobufCFieldDescriptor *field, void *value)
{
    if (field->type == PROTOBUF_C_TYPE_STRING && !g_utf8_validate(*(char **)value, -1, NULL))
        return "must be UTF-8 text without NUL";
    if (field->type == PROTOBUF_C_TYPE_ENUM &&
        !protobuf_c_enum_descriptor_get_value(field->descriptor, *(int *)value))
        return "is not a known value";
    if (field->descriptor == &timestamp__descriptor && !timestamp_is_valid(*(Timestamp **)value))
        return "must be a time within the years 1 to 9999";
    return NULL;
}

static bool check_value(const ProtoPath *path, void *value, void *err)
{
    const char *fault = fault_of(path->field, value);
    if (!fault)
        return true;
    g_autoptr(Arena) arena = arena_new();
    return error_set(err, ERROR_INVALID, "%s %s", proto_path_format(arena, path), fault);
}

bool proto_check(const void *message, Error *err)
{
    return proto_walk(message, check_value, err);
}
