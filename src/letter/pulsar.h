/* letter/pulsar.h: the parts of a Pulsar message that dlo holds in another form than Pulsar. */
#pragma once
#include "letter/letter.h"

/* BodySchema.format of a schema from Pulsar's own registry. */
#define PULSAR_SCHEMA_FORMAT "pulsar"

/* From Pulsar's partition key, for a message that has `pulsar`. It may point into `text`. */
void pulsar_key_set(Arena *arena, Message *message, Bytes text, bool is_base64);
/* The reverse, for a message that has a key. */
Bytes pulsar_key_text(Arena *arena, const Message *message);

/* A message's place in its topic. The last two are -1 where it has none. */
typedef struct {
    int64_t ledger;
    int64_t entry;
    int64_t partition;
    int64_t batch_index;
    bool has_batch_index; /* It was written, if only as -1. */
} PulsarId;
/* As the clients print it: "7:12:0", "7:12:0:3" or "(7,12,0,3)". Of the two ids of a chunked
 * message, with ";" or "->" between them, it takes the last. */
bool pulsar_id_parse(Bytes text, PulsarId *out);

/* The id that a dead letter's message had where it failed, as its client wrote it; or empty. */
Bytes pulsar_origin_id(const Message *message);
/* It has been through `reconsumeLater`. */
bool pulsar_was_retried(const Message *message);
/* Unless a consumer acknowledges by batch index, its client dead-letters a whole batch for one
 * message, with those that succeeded. A report or a retry shows that this one failed itself. */
bool pulsar_may_have_died_with_batch(const Letter *letter);

/* For Letter.body_schema. Any number of letters may share it. */
BodySchema *pulsar_body_schema(Arena *arena, PulsarSchema *schema);
/* NULL when it has none. */
const PulsarSchema *letter_pulsar_schema(const Letter *letter);
