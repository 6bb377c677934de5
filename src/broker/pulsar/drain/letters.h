/* broker/pulsar/drain/letters.h: makes letters of messages, for a drain or a look. */
#pragma once
#include "broker/pulsar/drain/contents.h"
#include "broker/pulsar/drain/schemas.h"
#include "broker/receiver.h"

/* A partition, or with `index` -1 a topic that has none. */
typedef struct {
    const char *topic; /* In full, and without the partition's ending. */
    int index;
} PulsarPartition;

/* The next of the contents, with its schema, its origin and its identity. It is all in `arena`. */
MUST_USE bool pulsar_read_arrival(PulsarContents *contents, PulsarPartition partition,
                                  PulsarSchemas *schemas, const Interpreter *interpreter,
                                  Arena *arena, Arrival *out, Error *err);
