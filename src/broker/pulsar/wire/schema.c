/* broker/pulsar/wire/schema.c: the same fields under other names. */
#include "broker/pulsar/wire/schema.h"

PulsarSchema *pulsar_schema_of_wire(Arena *arena, const PulsarWireSchema *wire)
{
    PulsarSchema *schema = PROTO_NEW(arena, pulsar_schema);
    schema->type = (PulsarSchemaType)wire->type;
    schema->name = bytes_copy(arena, wire->name);
    schema->data = bytes_copy(arena, wire->data);
    for (size_t i = 0; i < wire->n_properties; i++) {
        PulsarSchemaProperty *property = PROTO_NEW(arena, pulsar_schema_property);
        property->name = bytes_copy(arena, wire->properties[i]->key);
        property->value = bytes_copy(arena, wire->properties[i]->value);
        ARENA_APPEND(arena, schema->properties, schema->n_properties, property);
    }
    return schema;
}

PulsarWireSchema *pulsar_schema_to_wire(Arena *arena, const PulsarSchema *schema)
{
    PulsarWireSchema *wire = PROTO_NEW(arena, pulsar_wire_schema);
    wire->type = (int32_t)schema->type;
    wire->name = bytes_copy(arena, schema->name);
    wire->data = bytes_copy(arena, schema->data);
    for (size_t i = 0; i < schema->n_properties; i++) {
        PulsarPair *pair = PROTO_NEW(arena, pulsar_pair);
        pair->key = bytes_copy(arena, schema->properties[i]->name);
        pair->value = bytes_copy(arena, schema->properties[i]->value);
        ARENA_APPEND(arena, wire->properties, wire->n_properties, pair);
    }
    return wire;
}
