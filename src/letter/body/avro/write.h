/* letter/body/avro/write.h: a patched tree, written as Avro's binary values. */
#pragma once
#include "letter/body/avro/types.h"

/* Begin with the first three members. */
typedef struct {
    GString *out;
    GString *place; /* The pointer to the value that is being written. */
    Error *err;
    size_t depth;
    size_t steps;
    bool is_in_default;
} AvroWriter;

/* Copies what the patch left alone. What does not fit is ERROR_INVALID, with its place. */
MUST_USE bool avro_write(AvroWriter *writer, const AvroType *type, const BodyNode *node);
/* The same for one member of an array. */
MUST_USE bool avro_write_item(AvroWriter *writer, const AvroType *type, const BodyNode *array,
                              size_t index);
