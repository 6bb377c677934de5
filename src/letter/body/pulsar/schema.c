/* letter/body/pulsar/schema.c: Avro and native protobuf go to their own formats. A key-value schema
 * holds two others. */
#include "letter/body/pulsar/schema.h"

#include "letter/body/avro/avro.h"
#include "letter/body/protobuf/protobuf.h"
#include "letter/body/pulsar/pair.h"
#include "letter/body/pulsar/primitive.h"
#include "json/encode.h"

#define TYPE(name) PULSAR_SCHEMA_TYPE__PULSAR_SCHEMA_TYPE_##name

static Bytes property_of(const PulsarSchema *schema, const char *name)
{
    for (size_t i = 0; i < schema->n_properties; i++)
        if (bytes_is(schema->properties[i]->name, name))
            return schema->properties[i]->value;
    return BYTES("");
}

bool pulsar_schema_tells_format(const PulsarSchema *schema)
{
    return schema->type > TYPE(UNSPECIFIED) && schema->type <= TYPE(PROTOBUF_NATIVE);
}

const char *pulsar_schema_charset(Arena *arena, const PulsarSchema *schema)
{
    const char *charset = bytes_to_text(arena, property_of(schema, "__charset"));
    return *charset && g_ascii_strcasecmp(charset, "UTF-8") != 0 ? charset : NULL;
}

static bool compile_file(Schema *out, const BodyFormat *format, SchemaFile *file, Error *err)
{
    BodySchema *source = PROTO_NEW(out->arena, body_schema);
    ARENA_APPEND(out->arena, source->files, source->n_files, file);
    out->format = format;
    return format->compile(out->arena, source, &out->compiled, err);
}

static Bytes text_in(Arena *arena, JsonValue object, const char *name)
{
    JsonMember member;
    return json_step_find(object, bytes_of_string(name), &member) > 0
               ? json_text(arena, member.value)
               : BYTES("");
}

static bool compile_descriptors(Schema *out, Bytes data, Error *err)
{
    SchemaFile *file = PROTO_NEW(out->arena, schema_file);
    JsonValue root;
    if (!json_scan(data, &root) || json_type_of(root) != JSON_TYPE_OBJECT ||
        !base64_decode(out->arena, text_in(out->arena, root, "fileDescriptorSet"),
                       &file->descriptor_bytes) ||
        file->descriptor_bytes.len == 0)
        return error_set(err, ERROR_INVALID, "it holds no fileDescriptorSet");
    out->message = bytes_to_text(out->arena, text_in(out->arena, root, "rootMessageTypeName"));
    return compile_file(out, &protobuf_format, file, err) &&
           protobuf_format.check_message(out->compiled, out->message, err);
}

/* Any but a key-value schema. */
static bool compile_single(Schema *out, PulsarSchemaType type, Bytes data, Error *err)
{
    if (type == TYPE(AVRO)) {
        SchemaFile *file = PROTO_NEW(out->arena, schema_file);
        file->text = data;
        return compile_file(out, &avro_format, file, err);
    }
    if (type == TYPE(PROTOBUF_NATIVE))
        return compile_descriptors(out, data, err);
    if (type == TYPE(PROTOBUF))
        return error_set(err, ERROR_INVALID,
                         "Pulsar's type PROTOBUF lacks the numbers of nested fields: name a "
                         "descriptor set or a .proto file in the config, under `decoders`");
    out->compiled = pulsar_primitive_of(type);
    out->format = out->compiled ? &pulsar_primitive_format : NULL;
    return true;
}

/* As Pulsar names it: "AVRO". Plain bytes when it is not known. */
static PulsarSchemaType type_named(Arena *arena, Bytes name)
{
    const ProtobufCEnumValue *value = protobuf_c_enum_descriptor_get_value_by_name(
        &pulsar_schema_type__descriptor,
        arena_printf(arena, "PULSAR_SCHEMA_TYPE_%.*s", BYTES_FORMAT(name)));
    return value ? (PulsarSchemaType)value->value : TYPE(UNSPECIFIED);
}

static bool compile_key_value(Schema *out, const PulsarSchema *source, Error *err)
{
    static const char *const properties[] = {"key.schema.type", "value.schema.type"};
    PulsarHalf data[2];
    if (!pulsar_pair_split(source->data, data))
        return error_set(err, ERROR_INVALID, "it does not hold a key's schema and a value's");
    /* The key is then the message's own, and the body is only the value. */
    if (bytes_is(property_of(source, "kv.encoding.type"), "SEPARATED"))
        return compile_single(out, type_named(out->arena, property_of(source, properties[1])),
                              data[1].bytes, err);
    Schema *halves = ARENA_NEW(out->arena, Schema, 2);
    for (size_t i = 0; i < 2; i++) {
        halves[i].arena = out->arena;
        if (!compile_single(&halves[i], type_named(out->arena, property_of(source, properties[i])),
                            data[i].bytes, err))
            return false;
    }
    out->format = &pulsar_pair_format;
    out->compiled = halves;
    return true;
}

bool pulsar_schema_compile(Schema *schema, Error *err)
{
    const PulsarSchema *source = schema->source->pulsar;
    return source->type == TYPE(KEY_VALUE)
               ? compile_key_value(schema, source, err)
               : compile_single(schema, source->type, source->data, err);
}
