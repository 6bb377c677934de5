/* letter/pulsar.h: the parts of a Pulsar message that dlo holds in another form than Pulsar. */
#pragma once
#include "letter/letter.h"

/* BodySchema.format of a schema from Pulsar's own registry. */
#define PULSAR_SCHEMA_FORMAT "pulsar"

/* From Pulsar's partition key, for a message that has `pulsar`. It may point into `text`. */
void pulsar_key_set(Arena *arena, Message *message, Bytes text, bool is_base64);
/* The reverse, for a message that has a key. */
Bytes pulsar_key_text(Arena *arena, const Message *message);

/* For Letter.body_schema. Any number of letters may share it. */
BodySchema *pulsar_body_schema(Arena *arena, PulsarSchema *schema);
/* NULL when it has none. */
const PulsarSchema *letter_pulsar_schema(const Letter *letter);
