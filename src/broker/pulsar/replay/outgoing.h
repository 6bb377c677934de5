/* broker/pulsar/replay/outgoing.h: a prepared message as the entries that a producer sends. Pure.
 */
#pragma once
#include "broker/driver.h"
#include "broker/pulsar/wire/frame.h"

typedef struct {
    /* Without its producer's name, its sequence id and its time. */
    PulsarMetadata *metadata;
    Bytes payload;
} PulsarOutgoing;

/* `schema_version` may be empty. It fails for a message that no consumer could read. */
MUST_USE bool pulsar_outgoing_of(Arena *arena, const Publication *publication, Bytes schema_version,
                                 PulsarOutgoing *out, Error *err);

typedef struct {
    uint64_t id;
    const char *name;
    uint64_t sequence_id;
    size_t message_bytes_max;
} PulsarSender;

/* Puts one frame, or one for each chunk, and says how many. It puts none when it fails. */
MUST_USE bool pulsar_outgoing_put(Arena *arena, PulsarOutgoing outgoing, PulsarSender sender,
                                  GString *out, size_t *frames, Error *err);
