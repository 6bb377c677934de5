/* letter/body/protobuf/builtin.c: protoc's well-known types and those in builtin/, from a
 * descriptor set that the build embeds. */
#include "letter/body/protobuf/builtin.h"

#include "embedded/builtin_types.h"
#include "letter/body/protobuf/descriptors.h"
#include "letter/body/protobuf/link.h"

#include <pthread.h>

static const struct {
    const char *name;
    ProtobufShown shown;
} special_types[] = {
    {"google.protobuf.Any", SHOWN_AS_ANY},
    {"google.protobuf.BoolValue", SHOWN_AS_ONLY_FIELD},
    {"google.protobuf.BytesValue", SHOWN_AS_ONLY_FIELD},
    {"google.protobuf.DoubleValue", SHOWN_AS_ONLY_FIELD},
    {"google.protobuf.Duration", SHOWN_AS_DURATION},
    {"google.protobuf.FloatValue", SHOWN_AS_ONLY_FIELD},
    {"google.protobuf.Int32Value", SHOWN_AS_ONLY_FIELD},
    {"google.protobuf.Int64Value", SHOWN_AS_ONLY_FIELD},
    {"google.protobuf.ListValue", SHOWN_AS_ONLY_FIELD},
    {"google.protobuf.NullValue", SHOWN_AS_NULL},
    {"google.protobuf.StringValue", SHOWN_AS_ONLY_FIELD},
    {"google.protobuf.Struct", SHOWN_AS_ONLY_FIELD},
    {"google.protobuf.Timestamp", SHOWN_AS_TIME},
    {"google.protobuf.UInt32Value", SHOWN_AS_ONLY_FIELD},
    {"google.protobuf.UInt64Value", SHOWN_AS_ONLY_FIELD},
    {"google.protobuf.Value", SHOWN_AS_JSON},
    {"confluent.type.Decimal", SHOWN_AS_DECIMAL},
};

static struct {
    pthread_once_t once;
    Arena *arena;
    ProtobufSchema schema;
} builtin = {.once = PTHREAD_ONCE_INIT};

static void make_builtin(void)
{
    Bytes set = bytes_of(builtin_types_files[0].content, builtin_types_files[0].size);
    Error err;
    builtin.arena = arena_new();
    if (!protobuf_parse_descriptors(builtin.arena, set, &builtin.schema, &err) ||
        !protobuf_link(builtin.arena, &builtin.schema, &err))
        g_error("the built-in protobuf types: %s", err.message);
    for (size_t i = 0; i < G_N_ELEMENTS(special_types); i++) {
        Bytes name = bytes_of_string(special_types[i].name);
        ProtobufType *type = (ProtobufType *)protobuf_type_named(&builtin.schema, name);
        g_assert(type);
        type->shown = special_types[i].shown;
    }
}

const ProtobufSchema *protobuf_builtin(void)
{
    pthread_once(&builtin.once, make_builtin);
    return &builtin.schema;
}
