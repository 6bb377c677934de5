/* store/blocks/numbers.h: the varints that a block's lengths are written in, as in protobuf. */
#pragma once
#include "base/bytes.h"

enum {
    NUMBER_BYTES_MAX = 5
};

static inline void number_append(GByteArray *to, size_t number)
{
    uint8_t bytes[NUMBER_BYTES_MAX];
    guint size = 0;
    g_assert(number <= UINT32_MAX);
    for (; number >= 0x80; number >>= 7)
        bytes[size++] = (uint8_t)(number | 0x80);
    bytes[size++] = (uint8_t)number;
    g_byte_array_append(to, bytes, size);
}

/* These two move `from` past what they take. False when it ends first. */
static inline bool bytes_take(Bytes *from, size_t size, Bytes *out)
{
    if (size > from->len)
        return false;
    *out = bytes_slice(*from, 0, size);
    *from = bytes_slice(*from, size, from->len);
    return true;
}

static inline bool number_take(Bytes *from, size_t *out)
{
    *out = 0;
    for (size_t i = 0; i < MIN(from->len, NUMBER_BYTES_MAX); i++) {
        *out |= (size_t)(from->data[i] & 0x7f) << 7 * i;
        if (from->data[i] < 0x80) {
            *from = bytes_slice(*from, i + 1, from->len);
            return true;
        }
    }
    return false;
}
