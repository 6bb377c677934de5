/* letter/body/protobuf/read.h: a message's fields. */
#pragma once
#include "letter/body/protobuf/types.h"
#include "letter/body/writer.h"

/* A value's source has its ProtobufField as the type, its content as the bytes, and as the name its
 * whole record, or its map's entry. A list or a map has none, and neither has an unknown field. */
MUST_USE bool protobuf_read(const ProtobufSchema *schema, const ProtobufType *type, Bytes content,
                            BodyWriter *out);
