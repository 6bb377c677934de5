/* letter/body/formats/cbor.h: what CBOR's reader and writer share. The terms are RFC 8949's. */
#pragma once
#include "letter/body/formats/reader.h"
#include "letter/body/scalars.h"

typedef enum {
    CBOR_UNSIGNED,
    CBOR_NEGATIVE, /* One below the negation of its argument. */
    CBOR_BYTES,
    CBOR_TEXT,
    CBOR_ARRAY,
    CBOR_MAP,
    CBOR_TAG,
    CBOR_SIMPLE,
    CBOR_NONE,
} CborMajor;

/* The additional information in a head's first byte. */
enum {
    CBOR_FALSE = 20,
    CBOR_TRUE,
    CBOR_NULL,
    CBOR_UNDEFINED,
    CBOR_ONE_BYTE,
    CBOR_HALF,
    CBOR_FLOAT,
    CBOR_DOUBLE,
    CBOR_INDEFINITE = 31,
    CBOR_BREAK = 0xff
};

enum {
    TAG_TIME_TEXT = 0,
    TAG_TIME = 1,
    TAG_BIGNUM = 2,
    TAG_NEGATIVE_BIGNUM = 3,
    TAG_DECIMAL = 4,
    TAG_STRING_REFERENCE = 25,
    TAG_VALUE_REFERENCE = 29,
    TAG_UUID = 37,
    TAG_DAYS = 100,
    TAG_DATE_TEXT = 1004,
};

typedef struct {
    CborMajor major; /* CBOR_NONE when it is malformed or cut short. */
    unsigned info;
    uint64_t argument;
} CborHead;

CborHead cbor_take_head(WireReader *in);

static inline bool cbor_is_integer(CborHead head)
{
    return head.major == CBOR_UNSIGNED || head.major == CBOR_NEGATIVE;
}

static inline bool cbor_is_real(CborHead head)
{
    return head.major == CBOR_SIMPLE && head.info >= CBOR_HALF;
}

/* False unless it is an integer from -max - 1 to `max`. */
bool cbor_integer(CborHead head, int64_t max, int64_t *value);
/* The time with the fewest digits that is nearest to those seconds. False when it has no date. */
bool cbor_time_of_real(double seconds, BodyTime *time);
double cbor_real_of_time(BodyTime time);

MUST_USE bool cbor_read(const BodyInput *input, BodyWriter *out);
