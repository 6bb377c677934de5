/* letter/body/protobuf/descriptors.h: a schema's files from a FileDescriptorSet. */
#pragma once
#include "letter/body/protobuf/types.h"

/* Adds them unlinked. */
MUST_USE bool protobuf_parse_descriptors(Arena *arena, Bytes set, ProtobufSchema *schema,
                                         Error *err);
/* Fills `file` from one FileDescriptorProto. */
MUST_USE bool protobuf_parse_descriptor(Arena *arena, Bytes descriptor, ProtobufFile *file,
                                        Error *err);
