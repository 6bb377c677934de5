/* letter/body/scalars.h: the scalars that JSON lacks, spelt in one way for all formats, and the way
 * back from a patch's JSON to them. Nothing is rounded or cut in either direction. */
#pragma once
#include "letter/body/writer.h"

enum {
    /* Over 1,200 digits. Turning an integer into digits takes time by the square of its size. */
    DECIMAL_BYTES_MAX = 512,
    SECOND_NS = 1000000000,
    DAY_S = 86400
};

typedef enum {
    TIME_INSTANT, /* 2026-11-01T10:00:00.250Z, with 0, 3, 6 or 9 digits after the point. */
    TIME_LOCAL,   /* The same without a zone. */
    TIME_DATE,    /* 2026-11-01 */
    TIME_OF_DAY,  /* 10:00:00.250 */
} TimeForm;

typedef struct {
    int64_t seconds; /* Since 1970, or since midnight. */
    uint32_t nanos;  /* Added to them, and less than a second. */
} BodyTime;

/* `unscaled` is a big-endian integer in two's complement. The number is that over ten to the power
 * of `scale`, and keeps its zeros: 1250 at scale 2 is 12.50. */
MUST_USE bool body_put_decimal(BodyWriter *out, Bytes unscaled, int32_t scale);
/* Within the years 1 to 9999, or within a day. */
bool time_fits_form(BodyTime time, TimeForm form);
/* As a string; as the number of seconds when it does not fit the form. */
MUST_USE bool body_put_time(BodyWriter *out, BodyTime time, TimeForm form);

/* These take a node's `json`, of any kind. They fail with ERROR_INVALID, in words that follow the
 * name of a place and never quote the value: "must be a whole number from 0 to 255". A number may
 * also be a string that spells one, and 1.0 and 1e3 are whole. */
MUST_USE bool scalar_to_int(JsonValue json, int64_t min, int64_t max, int64_t *out, Error *err);
MUST_USE bool scalar_to_uint(JsonValue json, uint64_t max, uint64_t *out, Error *err);
/* Also "NaN", "Infinity" and "-Infinity". Each digit must survive: a float takes 0.1, but not
 * 0.123456789 or 16777217. */
MUST_USE bool scalar_to_double(JsonValue json, double *out, Error *err);
MUST_USE bool scalar_to_float(JsonValue json, float *out, Error *err);
/* Gives the fewest bytes that hold it, one at least. A `precision` of 0 allows any digits. */
MUST_USE bool scalar_to_decimal(Arena *arena, JsonValue json, int32_t scale, int32_t precision,
                                Bytes *unscaled, Error *err);
/* Only a string. An instant needs a zone, and may have any. */
MUST_USE bool scalar_to_time(JsonValue json, TimeForm form, BodyTime *out, Error *err);
/* Only a string, in UTF-8. */
MUST_USE bool scalar_to_text(Arena *arena, JsonValue json, Bytes *out, Error *err);
/* Only a string, in base64. */
MUST_USE bool scalar_to_binary(Arena *arena, JsonValue json, Bytes *out, Error *err);
