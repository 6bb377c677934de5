/* letter/body/formats/msgpack.h: what MessagePack's reader and writer share. */
#pragma once
#include "letter/body/formats/reader.h"

enum {
    MSGPACK_TIMESTAMP = -1,
    /* A timestamp of eight bytes has the seconds in so many bits, after the nanoseconds. */
    MSGPACK_SECONDS_BITS = 34
};

typedef enum {
    MSGPACK_NONE,
    MSGPACK_NIL,
    MSGPACK_BOOL,
    MSGPACK_UINT,
    MSGPACK_INT,
    MSGPACK_FLOAT,
    MSGPACK_DOUBLE,
    MSGPACK_STR,
    MSGPACK_BIN,
    MSGPACK_EXT,
    MSGPACK_ARRAY,
    MSGPACK_MAP,
} MsgpackKind;

/* A scalar, or what comes before a container's members. */
typedef struct {
    MsgpackKind kind;
    uint64_t number; /* A value's bits, a length or a count. */
    int64_t type;    /* Of an extension. */
    Bytes data;
} MsgpackItem;

/* MSGPACK_NONE when it is cut short, or begins with the byte that is never used. */
MsgpackItem msgpack_take(WireReader *in);
/* The shortest head for that number or length. An extension's type is not part of it. */
void msgpack_put_head(GString *out, MsgpackKind kind, uint64_t number);

MUST_USE bool msgpack_read(const BodyInput *input, BodyWriter *out);
