/* letter/body/schema.c: each schema has an arena of its own. */
#include "letter/body/schema.h"

#include "letter/body/pulsar/schema.h"

static bool compile_files(Schema *schema, Error *err)
{
    const BodyFormat *format = schema->format = body_format_named(schema->source->format);
    if (!format || !format->compile)
        return error_set(err, ERROR_INVALID, "a schema's format is avro or protobuf");
    if (schema->source->n_files == 0)
        return error_set(err, ERROR_INVALID, "the schema is empty");
    return format->compile(schema->arena, schema->source, &schema->compiled, err);
}

bool schema_compile(const BodySchema *source, Schema **out, Error *err)
{
    g_autoptr(Schema) schema = g_atomic_rc_box_new0(Schema);
    schema->arena = arena_new();
    schema->source = proto_copy(schema->arena, source);
    if (source->pulsar ? !pulsar_schema_compile(schema, err) : !compile_files(schema, err))
        return false;
    *out = g_steal_pointer(&schema);
    return true;
}

Schema *schema_hold(Schema *schema)
{
    return g_atomic_rc_box_acquire(schema);
}

static void free_arena_of(void *schema)
{
    arena_free(((Schema *)schema)->arena);
}

void schema_release(Schema *schema)
{
    if (schema)
        g_atomic_rc_box_release_full(schema, free_arena_of);
}
