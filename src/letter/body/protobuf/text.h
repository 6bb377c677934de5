/* letter/body/protobuf/text.h: a schema's file from the text of a .proto. */
#pragma once
#include "letter/body/protobuf/types.h"

/* Fills `file`, unlinked. An error names it and the line. */
MUST_USE bool protobuf_parse_text(Arena *arena, Bytes text, ProtobufFile *file, Error *err);
