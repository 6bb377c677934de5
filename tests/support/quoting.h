/* support/quoting.h: writing queries about arbitrary bytes. */
#pragma once
#include "base/bytes.h"

/* `value` as one value of a term, or as a phrase: in quotes where it needs them. Any bytes will do.
 * In a broker, queue, consumer, type or code, `*` stays a wildcard. */
char *query_quote(Arena *arena, Bytes value);
