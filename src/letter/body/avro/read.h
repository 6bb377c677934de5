/* letter/body/avro/read.h: Avro's binary values, read by their types. */
#pragma once
#include "letter/body/avro/types.h"

enum {
    /* Of items that take no bytes, such as nulls: a few bytes can promise a billion. */
    AVRO_EMPTY_ITEMS_MAX = 100000
};

/* Begin with the first two members. */
typedef struct {
    Bytes rest;
    BodyWriter *out;
    const AvroMember *field; /* The innermost that is being read, or NULL. */
    size_t empty_items;
} AvroReader;

/* A value's source is its type and its bytes, with a union's index. Its `name` is `before`, and
 * within a map the bytes of its key. */
MUST_USE bool avro_read_items(AvroReader *reader, const AvroType *type, uint64_t count,
                              Bytes before);
/* Refuses bytes that are left. */
MUST_USE bool avro_read_end(AvroReader *reader);
