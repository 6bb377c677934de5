/* letter/body/protobuf/wire.c: varints, fixed numbers and records. */
#include "letter/body/protobuf/wire.h"

enum {
    VARINT_BYTES_MAX = 10,
    TAG_TYPE_BITS = 3,
    /* As the official parsers have it. */
    GROUP_DEPTH_MAX = 100
};

static bool take_bytes(Bytes *rest, uint64_t size, Bytes *taken)
{
    if (size > rest->len)
        return false;
    *taken = (Bytes){size, rest->data};
    *rest = (Bytes){rest->len - size, rest->data + size};
    return true;
}

static inline bool take_varint(Bytes *rest, uint64_t *value)
{
    *value = 0;
    for (size_t i = 0; i < rest->len && i < VARINT_BYTES_MAX; i++) {
        *value |= (uint64_t)(rest->data[i] & 0x7f) << 7 * i;
        if (rest->data[i] < 0x80) {
            *rest = (Bytes){rest->len - i - 1, rest->data + i + 1};
            return true;
        }
    }
    return false;
}

bool protobuf_take_varint(Bytes *rest, uint64_t *value)
{
    return take_varint(rest, value);
}

static size_t fixed_size(WireType wire_type)
{
    return wire_type == WIRE_FIXED32 ? sizeof(uint32_t) : sizeof(uint64_t);
}

bool protobuf_take_number(Bytes *rest, WireType wire_type, Bytes *content)
{
    if (wire_type != WIRE_VARINT)
        return take_bytes(rest, fixed_size(wire_type), content);
    Bytes after = *rest;
    uint64_t value = 0;
    return take_varint(&after, &value) && take_bytes(rest, rest->len - after.len, content);
}

static bool take_record(Bytes *rest, int depth, WireRecord *record);

static bool take_group(Bytes *rest, int depth, WireRecord *group)
{
    group->content.data = rest->data;
    for (WireRecord inner; depth < GROUP_DEPTH_MAX && take_record(rest, depth + 1, &inner);) {
        if (inner.wire_type == WIRE_GROUP_END) {
            group->content.len = (size_t)(inner.whole.data - group->content.data);
            return inner.number == group->number;
        }
    }
    return false;
}

static bool take_content(Bytes *rest, int depth, WireRecord *record)
{
    uint64_t size = 0;
    switch (record->wire_type) {
    case WIRE_VARINT:
    case WIRE_FIXED64:
    case WIRE_FIXED32:
        return protobuf_take_number(rest, record->wire_type, &record->content);
    case WIRE_LENGTH:
        return take_varint(rest, &size) && take_bytes(rest, size, &record->content);
    case WIRE_GROUP:
        return take_group(rest, depth, record);
    case WIRE_GROUP_END:
        return depth > 0;
    }
    return false;
}

static bool take_record(Bytes *rest, int depth, WireRecord *record)
{
    Bytes start = *rest;
    uint64_t tag = 0;
    if (!take_varint(rest, &tag) || tag > UINT32_MAX || tag >> TAG_TYPE_BITS == 0)
        return false;
    record->number = (uint32_t)tag >> TAG_TYPE_BITS;
    record->wire_type = tag & ((1 << TAG_TYPE_BITS) - 1);
    if (!take_content(rest, depth, record))
        return false;
    record->whole = (Bytes){start.len - rest->len, start.data};
    return true;
}

bool protobuf_take_record(Bytes *rest, WireRecord *record)
{
    return take_record(rest, 0, record);
}

uint64_t protobuf_bits(WireType wire_type, Bytes content)
{
    uint64_t bits = 0;
    if (wire_type == WIRE_VARINT)
        return take_varint(&content, &bits) ? bits : 0;
    for (size_t i = MIN(content.len, sizeof bits); i-- > 0;)
        bits = bits << 8 | content.data[i];
    return bits;
}

int64_t protobuf_unzigzag(uint64_t bits)
{
    return (int64_t)(bits >> 1 ^ -(bits & 1));
}

static size_t insert_varint(GString *out, size_t at, uint64_t value)
{
    char bytes[VARINT_BYTES_MAX];
    size_t size = 0;
    for (; value >= 0x80; value >>= 7)
        bytes[size++] = (char)(value | 0x80);
    bytes[size++] = (char)value;
    g_string_insert_len(out, (gssize)at, bytes, (gssize)size);
    return at + size;
}

void protobuf_append_bits(GString *out, WireType wire_type, uint64_t bits)
{
    uint64_t little_endian = GUINT64_TO_LE(bits);
    if (wire_type == WIRE_VARINT)
        insert_varint(out, out->len, bits);
    else
        g_string_append_len(out, (const char *)&little_endian, (gssize)fixed_size(wire_type));
}

void protobuf_wrap(GString *out, size_t start, uint32_t number, WireType wire_type)
{
    size_t size = out->len - start;
    size_t after_tag = insert_varint(out, start, number << TAG_TYPE_BITS | wire_type);
    if (wire_type == WIRE_LENGTH)
        insert_varint(out, after_tag, size);
    if (wire_type == WIRE_GROUP)
        insert_varint(out, out->len, number << TAG_TYPE_BITS | WIRE_GROUP_END);
}
