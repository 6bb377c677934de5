/* letter/body/protobuf/scalar.h: values without members, from the wire and from a patch. Times,
 * durations and decimals are among them, though they are messages on the wire. */
#pragma once
#include "letter/body/protobuf/types.h"
#include "letter/body/writer.h"

/* For a field that is no message. Empty content is its zero. */
MUST_USE bool protobuf_read_scalar(const ProtobufField *field, Bytes content, BodyWriter *out);
/* Puts the name of a map's member. */
MUST_USE bool protobuf_read_key(const ProtobufField *key, Bytes content, BodyWriter *out);
/* Whether the message is a time or a duration within its range, or a decimal. */
bool protobuf_is_shown_as_scalar(const ProtobufType *type, Bytes content);
MUST_USE bool protobuf_read_as_scalar(const ProtobufType *type, Bytes content, BodyWriter *out);

/* Appends the content for any of these. The error is in words that follow the name of a place. */
MUST_USE bool protobuf_write_scalar(Arena *arena, const ProtobufType *type, const BodyNode *node,
                                    GString *out, Error *err);
/* The key that the name of a map's member stands for. */
MUST_USE bool protobuf_key_of_name(Arena *arena, const ProtobufType *type, Bytes name,
                                   JsonValue *key, Error *err);
