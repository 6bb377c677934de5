/* fuzz/pulsar_body_fuzz.c: lines with the types of a Pulsar schema, of its key and of its value;
 * one with its data; and a body. Each %NN is a byte. */
#include "fuzz/body_oracle.h"
#include "fuzz/input.h"
#include "letter/body/patch.h"
#include "letter/pulsar.h"

#include <stdlib.h>

static void add_property(Arena *arena, PulsarSchema *schema, const char *name, Bytes value)
{
    PulsarSchemaProperty *property = PROTO_NEW(arena, pulsar_schema_property);
    property->name = bytes_of_string(name);
    property->value = value;
    ARENA_APPEND(arena, schema->properties, schema->n_properties, property);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Arena) arena = arena_new();
    Bytes rest = bytes_of(data, size);
    PulsarId id;
    pulsar_id_parse(rest, &id);
    PulsarSchema *schema = PROTO_NEW(arena, pulsar_schema);
    schema->type = (PulsarSchemaType)(strtoul(input_take_text(arena, &rest), NULL, 10) % 32);
    add_property(arena, schema, "key.schema.type", input_take_line(&rest));
    add_property(arena, schema, "value.schema.type", input_take_line(&rest));
    schema->data = input_unescape(arena, input_take_line(&rest));
    Letter *letter = letter_new(arena);
    letter->body_schema = pulsar_body_schema(arena, schema);
    letter->message = PROTO_NEW(arena, message);
    message_set_body(letter->message, input_unescape(arena, rest));

    g_auto(BodyView) view = {.letter = letter};
    const DecodedBody *body = body_view_decode(&view);
    JsonValue found;
    g_assert(body->fields.len == 0 || (!body->problem && json_scan(body->fields, &found)));

    JsonPatch *patch = NULL;
    Error err;
    Bytes text = BYTES("[{\"op\":\"add\",\"path\":\"/value/a\",\"value\":7}]");
    g_assert(json_patch_parse(arena, text, &patch, &err));
    PatchResult result = body_patch(arena, patch, &view);
    Message patched = *letter->message;
    patched.body = result.body;
    g_auto(BodyView) after = {.letter = letter_with_message(arena, letter, &patched)};
    g_assert(result.outcome != PATCH_CHANGED ||
             body_view_find(&after, patch->operations->path, &found) == TRUTH_YES);
    return 0;
}
