/* letter/body/formats/reader.h: what the readers of binary formats without a schema share. */
#pragma once
#include "base/wire.h"
#include "letter/body/format.h"

#include <string.h>

typedef struct {
    WireReader in;
    BodyWriter *out;
    int key_depth; /* Inside how many keys it is. */
} ValueReader;

/* Writes the next value. `name` is the bytes of its name, for its source. */
typedef bool ReadValue(ValueReader *reader, Bytes name);

/* Runs `read`, and refuses bytes that are left after it. */
MUST_USE bool reader_read_body(const BodyInput *input, BodyWriter *out, ReadValue *read);
/* Fails, saying that the bytes end too soon if they do, and else that they have `what`. */
bool reader_refuse(const ValueReader *reader, const char *what);
/* Writes the next value as a name: a string as it is, and any other as its JSON. */
MUST_USE bool reader_put_value_as_name(ValueReader *reader, ReadValue *read);
/* Notes where the value that has just ended came from. Always true. */
bool reader_note_source(const ValueReader *reader, WireReader start, Bytes name);

static inline float float_of_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline double double_of_bits(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}
