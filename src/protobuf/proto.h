/* protobuf/proto.h: protobuf-c messages in arenas, safe against whatever senders send. */
#pragma once
#include "base/bytes.h"
#include "base/error.h"

void *proto_new(Arena *arena, const ProtobufCMessageDescriptor *type);
/* Letter *letter = PROTO_NEW(arena, letter); */
#define PROTO_NEW(arena, name) proto_new((arena), &name##__descriptor)

Bytes proto_pack(Arena *arena, const void *message);
/* Drops unknown fields. Refuses input that would take far more memory than it has bytes. */
MUST_USE bool proto_unpack(Arena *arena, const ProtobufCMessageDescriptor *type, Bytes packed,
                           void *message_out, Error *err);
/* For what dlo packed itself, so with no limit. NULL when it is damaged. */
void *proto_unpack_own(Arena *arena, const ProtobufCMessageDescriptor *type, Bytes packed);
/* A deep copy. */
void *proto_copy(Arena *arena, const void *message);

/* Refuses, by its path, a C string that was not UTF-8 or held a NUL, an enum value that does not
 * exist, and a time out of range. */
MUST_USE bool proto_check(const void *message, Error *err);

/* Sender's text and binary data are both Bytes in C. Binary fields are known by their names,
 * such as `body` and `..._bytes`; the others are strings in the proto. */
bool proto_field_is_binary(const ProtobufCFieldDescriptor *field);

/* Where a value lies in a message: a chain from its own field up to the root. */
typedef struct ProtoPath {
    const struct ProtoPath *parent;
    const ProtobufCFieldDescriptor *field;
    size_t index;
} ProtoPath;
/* Such as "message.headers[2].text". */
char *proto_path_format(Arena *arena, const ProtoPath *path);

/* Visits every string, bytes, enum and message that is set, parents first, until `visit` says
 * false. `value` points at the field: a char *, Bytes, int or message pointer. */
typedef bool ProtoVisit(const ProtoPath *path, void *value, void *context);
bool proto_walk(const void *message, ProtoVisit *visit, void *context);

/* An enum value as people write it: REASON_DELIVERY_LIMIT is "delivery_limit". */
const char *proto_enum_word(Arena *arena, const ProtobufCEnumDescriptor *type, int value);
