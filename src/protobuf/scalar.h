/* protobuf/scalar.h: a field's value from the text that proto3 JSON has for it. */
#pragma once
#include "protobuf/proto.h"

/* For any field but a message, and for a Timestamp and a Duration. `text` is a string's content or
 * a number's digits. Gives NULL, or what the text should have been, such as "a time". */
const char *proto_scalar_parse(Arena *arena, const ProtobufCFieldDescriptor *field, Bytes text,
                               void *value);
