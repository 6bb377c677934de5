/* letter/body/pulsar/pair.h: a key and a value in one body, as {"key": ..., "value": ...}. */
#pragma once
#include "letter/body/schema.h"

/* Its compiled schema is two of Schema. */
extern const BodyFormat pulsar_pair_format;

typedef struct {
    Bytes bytes;
    bool is_null;
} PulsarHalf;
/* Pulsar joins two schemas in the same way. False unless `bytes` are just the two. */
MUST_USE bool pulsar_pair_split(Bytes bytes, PulsarHalf halves[2]);
