/* letter/body/protobuf/protobuf.c: compiles a schema's files, and chooses a body's type. */
#include "letter/body/protobuf/protobuf.h"

#include "base/text/nearest.h"
#include "letter/body/protobuf/builtin.h"
#include "letter/body/protobuf/descriptors.h"
#include "letter/body/protobuf/link.h"
#include "letter/body/protobuf/read.h"
#include "letter/body/protobuf/text.h"
#include "letter/body/protobuf/write.h"
#include "json/encode.h"

typedef struct {
    const ProtobufType *type;
    Bytes indexes; /* Confluent's, or none. */
    Bytes content;
} TypedBody;

/* Confluent's Python client registers a FileDescriptorProto in base64, and a registry may serve it
 * as it came. No .proto is valid base64. */
static bool parse_file(Arena *arena, const SchemaFile *source, ProtobufSchema *schema, Error *err)
{
    if (source->descriptor_bytes.len > 0)
        return protobuf_parse_descriptors(arena, source->descriptor_bytes, schema, err);
    ProtobufFile *file = protobuf_add_file(arena, schema, source->name);
    g_autoptr(Arena) scratch = arena_new();
    Bytes descriptor;
    if (!base64_decode(scratch, source->text, &descriptor))
        return protobuf_parse_text(arena, source->text, file, err);
    bool is_parsed = protobuf_parse_descriptor(arena, descriptor, file, err);
    file->name = source->name;
    return is_parsed || protobuf_blame(file, 0, err);
}

/* Nested types, and those of the files that are there to be imported, do not count. */
static const ProtobufType *only_message(const ProtobufSchema *schema)
{
    const ProtobufType *only = NULL;
    for (size_t i = 0; i < schema->file_count; i++) {
        const ProtobufType *scope = &schema->files[i]->scope;
        for (size_t j = 0; j < scope->nested_count && !schema->files[i]->is_imported; j++) {
            if (scope->nested[j]->kind != KIND_MESSAGE)
                continue;
            if (only)
                return NULL;
            only = scope->nested[j];
        }
    }
    return only;
}

static bool compile(Arena *arena, const BodySchema *source, const void **out, Error *err)
{
    ProtobufSchema *schema = ARENA_NEW(arena, ProtobufSchema, 1);
    schema->builtin = protobuf_builtin();
    for (size_t i = 0; i < source->n_files; i++)
        if (!parse_file(arena, source->files[i], schema, err))
            return false;
    if (!protobuf_link(arena, schema, err))
        return false;
    schema->only_message = only_message(schema);
    *out = schema;
    return true;
}

static const ProtobufType *message_named(const ProtobufSchema *schema, const char *name)
{
    const ProtobufType *type = protobuf_type_named(schema, bytes_of_string(name));
    return type && type->kind == KIND_MESSAGE ? type : NULL;
}

static bool check_message(const void *compiled, const char *message, Error *err)
{
    const ProtobufSchema *schema = compiled;
    if (!message || message_named(schema, message))
        return true;
    g_autofree const char **names = g_new0(const char *, schema->type_count + 1);
    g_autofree char *ending = g_strconcat(".", message, NULL);
    const char *meant = NULL;
    for (size_t i = 0, count = 0; i < schema->type_count; i++) {
        if (schema->types[i]->kind == KIND_MESSAGE)
            names[count++] = schema->types[i]->name;
        if (schema->types[i]->kind == KIND_MESSAGE && g_str_has_suffix(names[count - 1], ending))
            meant = names[count - 1];
    }
    meant = meant ? meant : nearest_name(message, names);
    if (!meant)
        return error_set(err, ERROR_INVALID, "the schema has no message \"%s\"", message);
    return error_set(err, ERROR_INVALID, "the schema has no message \"%s\": did you mean \"%s\"?",
                     message, meant);
}

static const ProtobufType *nth_message(const ProtobufType *scope, int64_t index,
                                       bool counts_implied)
{
    for (size_t i = 0; i < scope->nested_count; i++) {
        const ProtobufType *type = scope->nested[i];
        if (type->kind == KIND_MESSAGE && (counts_implied || !type->is_implied) && index-- == 0)
            return type;
    }
    return NULL;
}

/* A count and that many indexes, all in zigzag; a count of 0 stands for the one index 0. Java
 * counts the messages that a text declares, and the other clients also the entries of its maps.
 * Java's way goes first, as it does in Confluent's consumers. */
static const ProtobufType *take_indexes(const ProtobufType *scope, Bytes *rest)
{
    uint64_t count = 0;
    if (!protobuf_take_varint(rest, &count) || protobuf_unzigzag(count) < 0)
        return NULL;
    if (count == 0)
        return nth_message(scope, 0, false);
    for (int64_t left = protobuf_unzigzag(count); scope && left > 0; left--) {
        uint64_t bits = 0;
        if (!protobuf_take_varint(rest, &bits) || protobuf_unzigzag(bits) < 0)
            return NULL;
        const ProtobufType *declared = nth_message(scope, protobuf_unzigzag(bits), false);
        scope = declared ? declared : nth_message(scope, protobuf_unzigzag(bits), true);
    }
    return scope;
}

static bool choose_type(const BodyInput *input, TypedBody *body, Error *err)
{
    const ProtobufSchema *schema = input->schema;
    if (!schema)
        return error_set(err, ERROR_INVALID,
                         "it does not hold its schema: name a descriptor set, a .proto file or a "
                         "registry in the config, under `decoders`");
    const ProtobufType *named = input->message ? message_named(schema, input->message) : NULL;
    *body = (TypedBody){input->message ? named : schema->only_message, .content = input->bytes};
    if (input->is_framed) {
        const ProtobufFile *file = named ? named->file : schema->files[schema->file_count - 1];
        body->type = take_indexes(&file->scope, &body->content);
        body->indexes = bytes_slice(input->bytes, 0, input->bytes.len - body->content.len);
    }
    return body->type ||
           error_set(err, ERROR_INVALID,
                     input->is_framed ? "its message indexes name no message of the schema"
                     : input->message ? "its content type names a message that the schema lacks"
                                      : "the schema has several messages, or none: name one in "
                                        "the config, as the decoder's `message`");
}

static bool read_body(const BodyInput *input, BodyWriter *out)
{
    TypedBody body;
    return choose_type(input, &body, out->err) &&
           protobuf_read(input->schema, body.type, body.content, out);
}

static bool write_body(const BodyInput *input, const BodyNode *root, GString *out, Error *err)
{
    TypedBody body;
    if (!choose_type(input, &body, err))
        return false;
    g_string_append_len(out, (const char *)body.indexes.data, (gssize)body.indexes.len);
    return protobuf_write(input->schema, body.type, root, out, err);
}

const BodyFormat protobuf_format = {
    .name = "protobuf",
    .media_types =
        (const char *const[]){"application/protobuf", "application/x-protobuf",
                              "application/x-google-protobuf", "application/vnd.google.protobuf",
                              "application/proto", "*+protobuf", "*+proto", NULL},
    .compile = compile,
    .check_message = check_message,
    .read = read_body,
    .write = write_body,
};
