/* letter/body/protobuf/link.h: makes a schema's files ready for use. */
#pragma once
#include "letter/body/protobuf/types.h"

/* Gives types their full names and fields their types, and refuses what contradicts itself. An
 * import need not be there unless a field has a type from it. */
MUST_USE bool protobuf_link(Arena *arena, ProtobufSchema *schema, Error *err);
