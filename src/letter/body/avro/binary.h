/* letter/body/avro/binary.h: the pieces that all of Avro's binary encoding is made of. */
#pragma once
#include "base/bytes.h"

typedef union {
    float value;
    uint32_t bits;
} AvroFloat;

typedef union {
    double value;
    uint64_t bits;
} AvroDouble;

/* Each of these moves `rest` past what it takes. After false, `rest` is of no further use. */

static inline bool avro_take_fixed(Bytes *rest, uint64_t size, Bytes *out)
{
    if (size > rest->len)
        return false;
    *out = (Bytes){size, rest->data};
    if (size > 0)
        *rest = (Bytes){rest->len - size, rest->data + size};
    return true;
}

/* Seven bits to a byte, lowest first, with the sign in the lowest bit of all. */
static inline bool avro_take_long(Bytes *rest, int64_t *out)
{
    uint64_t bits = 0;
    for (unsigned shift = 0; rest->len > 0; shift += 7) {
        uint8_t byte = *rest->data++;
        rest->len--;
        if (shift == 63 && byte > 1)
            return false;
        bits |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            *out = (int64_t)((bits >> 1) ^ -(bits & 1));
            return true;
        }
    }
    return false;
}

static inline bool avro_take_bytes(Bytes *rest, Bytes *out)
{
    int64_t size = 0;
    return avro_take_long(rest, &size) && avro_take_fixed(rest, (uint64_t)size, out);
}

/* How many items the next block of an array or a map has; 0 after the last. */
static inline bool avro_take_count(Bytes *rest, uint64_t *out)
{
    int64_t count = 0;
    int64_t size = 0;
    /* A negative count is followed by the block's size, for readers that skip it. */
    if (!avro_take_long(rest, &count) || (count < 0 && !avro_take_long(rest, &size)))
        return false;
    *out = count < 0 ? -(uint64_t)count : (uint64_t)count;
    return (uint64_t)size <= rest->len;
}

/* What has been taken since `rest` was `start`. */
static inline Bytes avro_taken(Bytes start, Bytes rest)
{
    return (Bytes){start.len - rest.len, start.data};
}

static inline uint64_t avro_little_endian(Bytes bytes)
{
    uint64_t number = 0;
    for (size_t i = bytes.len; i-- > 0;)
        number = number << 8 | bytes.data[i];
    return number;
}

static inline void avro_append_fixed(GString *out, Bytes bytes)
{
    g_string_append_len(out, (const char *)bytes.data, (gssize)bytes.len);
}

static inline void avro_append_little_endian(GString *out, uint64_t number, size_t size)
{
    for (; size > 0; size--, number >>= 8)
        g_string_append_c(out, (char)number);
}

static inline void avro_append_long(GString *out, int64_t value)
{
    uint64_t bits = (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0);
    for (; bits >= 0x80; bits >>= 7)
        g_string_append_c(out, (char)(bits | 0x80));
    g_string_append_c(out, (char)bits);
}

static inline void avro_append_bytes(GString *out, Bytes bytes)
{
    avro_append_long(out, (int64_t)bytes.len);
    avro_append_fixed(out, bytes);
}
