/* letter/body/avro/avro.c: tells a bare value from a single object and from a container file. */
#include "letter/body/avro/avro.h"

#include "letter/body/avro/binary.h"
#include "letter/body/avro/container.h"
#include "letter/body/avro/read.h"

#define SINGLE_OBJECT_MAGIC "\xc3\x01"

enum {
    MAGIC_BYTES = sizeof SINGLE_OBJECT_MAGIC - 1,
    SINGLE_OBJECT_HEADER_BYTES = MAGIC_BYTES + sizeof(uint64_t)
};

typedef struct {
    const AvroType *type;
    uint64_t fingerprint;
} AvroSchema;

static bool compile(Arena *arena, const BodySchema *source, const void **out, Error *err)
{
    AvroFile *files = ARENA_NEW(arena, AvroFile, source->n_files);
    for (size_t i = 0; i < source->n_files; i++)
        files[i] = (AvroFile){source->files[i]->name, source->files[i]->text};
    AvroSchema *schema = ARENA_NEW(arena, AvroSchema, 1);
    if (!avro_compile(arena, files, source->n_files, &schema->type, err) ||
        !avro_fingerprint(schema->type, &schema->fingerprint, err))
        return false;
    *out = schema;
    return true;
}

static bool is_container(const BodyInput *input)
{
    return !input->is_framed && avro_is_container(input->bytes);
}

/* A bare value begins in the same way when its first number is -98. */
static bool may_be_single_object(const BodyInput *input)
{
    return !input->is_framed && input->bytes.len >= SINGLE_OBJECT_HEADER_BYTES &&
           bytes_has_prefix(input->bytes, SINGLE_OBJECT_MAGIC);
}

/* Empty unless it is a single object with the schema's own fingerprint. */
static Bytes single_object_header(const BodyInput *input)
{
    const AvroSchema *schema = input->schema;
    Bytes header = bytes_slice(input->bytes, 0, SINGLE_OBJECT_HEADER_BYTES);
    bool is_one =
        may_be_single_object(input) &&
        avro_little_endian(bytes_slice(header, MAGIC_BYTES, header.len)) == schema->fingerprint;
    return is_one ? header : BYTES("");
}

/* Confluent's serializers leave out the length when the whole schema is "bytes". */
static bool is_raw_bytes(const BodyInput *input)
{
    const AvroSchema *schema = input->schema;
    return input->is_framed && schema->type->kind == AVRO_BYTES;
}

static bool read_body(const BodyInput *input, BodyWriter *out)
{
    const AvroSchema *schema = input->schema;
    if (is_container(input))
        return avro_read_container(input->bytes, out);
    if (!schema)
        return error_set(out->err, ERROR_INVALID,
                         "it does not hold its schema: name a schema file or a registry in the "
                         "config, under `decoders`");
    if (is_raw_bytes(input))
        return body_put_binary(out, input->bytes);
    size_t header_size = single_object_header(input).len;
    AvroReader reader = {bytes_slice(input->bytes, header_size, input->bytes.len), .out = out};
    if (avro_read_items(&reader, schema->type, 1, BYTES("")) && avro_read_end(&reader))
        return true;
    if (header_size == 0 && may_be_single_object(input) && out->err->code == ERROR_INVALID)
        error_set(
            out->err, ERROR_INVALID,
            "its fingerprint shows that it was written with another schema than the config's");
    return false;
}

static bool write_raw_bytes(const BodyNode *root, GString *out, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Bytes bytes = {0};
    if (!scalar_to_binary(arena, root->json, &bytes, err))
        return error_wrap(err, "the body");
    avro_append_fixed(out, bytes);
    return true;
}

static bool write_body(const BodyInput *input, const BodyNode *root, GString *out, Error *err)
{
    const AvroSchema *schema = input->schema;
    g_autoptr(GString) place = g_string_new("");
    AvroWriter writer = {out, place, .err = err};
    if (is_container(input))
        return avro_write_container(&writer, input->bytes, root);
    if (is_raw_bytes(input))
        return write_raw_bytes(root, out, err);
    avro_append_fixed(out, single_object_header(input));
    return avro_write(&writer, schema->type, root);
}

const BodyFormat avro_format = {
    .name = "avro",
    .media_types = (const char *const[]){"avro/binary", "application/avro", "application/x-avro",
                                         "application/avro-binary", "application/x-avro-binary",
                                         "application/vnd.apache.avro+binary",
                                         "application/vnd.apache.avro", "*+avro", NULL},
    .has_magic = avro_is_container,
    .compile = compile,
    .read = read_body,
    .write = write_body,
};
