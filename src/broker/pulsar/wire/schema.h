/* broker/pulsar/wire/schema.h: between a schema on the wire and the one that a letter carries. */
#pragma once
#include "broker/pulsar/wire/frame.h"
#include "letter/letter.h"

/* Both copy. */
PulsarSchema *pulsar_schema_of_wire(Arena *arena, const PulsarWireSchema *wire);
PulsarWireSchema *pulsar_schema_to_wire(Arena *arena, const PulsarSchema *schema);
