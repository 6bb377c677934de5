/* letter/body/schema.c: each schema has an arena of its own. */
#include "letter/body/schema.h"

bool schema_compile(const BodySchema *source, Schema **out, Error *err)
{
    const BodyFormat *format = body_format_named(source->format);
    if (!format || !format->compile)
        return error_set(err, ERROR_INVALID, "a schema's format is avro or protobuf");
    if (source->n_files == 0)
        return error_set(err, ERROR_INVALID, "the schema is empty");
    g_autoptr(Schema) schema = g_atomic_rc_box_new0(Schema);
    schema->format = format;
    schema->arena = arena_new();
    schema->source = proto_copy(schema->arena, source);
    if (!format->compile(schema->arena, schema->source, &schema->compiled, err))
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
