/* schemas/carried.h: the schema that a letter takes along when it leaves the store. */
#pragma once
#include "letter/body/decoders.h"

typedef enum {
    SCHEMA_SETTLED, /* It has its schema now, or needs none. */
    SCHEMA_AWAITED, /* Its registry or the store has not answered. */
    SCHEMA_MISSING, /* Its registry says that it has no such schema. */
} SchemaState;

/* Sets `body_schema` where the body needs one from a registry. It shares the schema of `previous`,
 * which may be NULL, if that is the same. */
SchemaState letter_add_schema(Arena *arena, const Decoders *decoders, Letter *letter,
                              const Letter *previous);
