/* letter/body/protobuf/wire.h: protobuf's encoding, as far as it needs no schema. */
#pragma once
#include "base/bytes.h"

#include <stdint.h>

enum {
    FIELD_NUMBER_MAX = (1 << 29) - 1
};

typedef enum {
    WIRE_VARINT,
    WIRE_FIXED64,
    WIRE_LENGTH,
    WIRE_GROUP,
    WIRE_GROUP_END,
    WIRE_FIXED32,
} WireType;

/* One occurrence of a field. */
typedef struct {
    uint32_t number;
    WireType wire_type;
    Bytes whole;
    Bytes content; /* Without the tag, the length and a group's end. */
} WireRecord;

/* These move `rest` past what they take, and give false when it is cut short or malformed. */
bool protobuf_take_varint(Bytes *rest, uint64_t *value);
/* A varint or a fixed number, as a packed list has them. */
bool protobuf_take_number(Bytes *rest, WireType wire_type, Bytes *content);
bool protobuf_take_record(Bytes *rest, WireRecord *record);

/* The value of a number's content. Empty content is zero. */
uint64_t protobuf_bits(WireType wire_type, Bytes content);
int64_t protobuf_unzigzag(uint64_t bits);

void protobuf_append_bits(GString *out, WireType wire_type, uint64_t bits);
/* Makes a record of the content that `out` has from `start` on. */
void protobuf_wrap(GString *out, size_t start, uint32_t number, WireType wire_type);
