/* schemas/carried.c: only the body view knows whether a body names a schema. */
#include "schemas/carried.h"

#include "letter/body/view.h"
#include "store/schemas/kept.h"

SchemaState letter_add_schema(Arena *arena, const Decoders *decoders, Letter *letter,
                              const Letter *previous)
{
    if (letter->body_schema || bytes_has_prefix(message_body(letter->message), "{\""))
        return SCHEMA_SETTLED;
    g_auto(BodyView) view = {decoders, letter, .may_wait = true};
    const DecodedBody *body = body_view_decode(&view);
    if (body->lacks_schema)
        return body->awaits_schema ? SCHEMA_AWAITED : SCHEMA_MISSING;
    if (!body->registry_schema)
        return SCHEMA_SETTLED;
    const BodySchema *source = body->registry_schema->source;
    bool is_shared = previous && previous->body_schema &&
                     id_equal(schema_digest(previous->body_schema), schema_digest(source));
    letter->body_schema = is_shared ? previous->body_schema : proto_copy(arena, source);
    return SCHEMA_SETTLED;
}
