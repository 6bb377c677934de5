/* letter/jms/primitives.h: ActiveMQ's tagged values, of which properties, map bodies
 * and stream bodies are made, as a message's list of headers. */
#pragma once
#include "base/wire.h"
#include "letter/header.h"

/* The count that a map's encoding begins with. An empty one has no entries. */
uint64_t primitives_read_count(WireReader *in);
/* One value, without its name. Gives how many members follow it. */
uint64_t primitive_read(WireReader *in, Header *header);
/* A map or a list is put with a count of 0, in its last four bytes. */
void primitive_put(GString *out, const Header *header);

/* These add to `into->headers`, which nothing else may have grown. They give false for input that
 * is damaged or past a limit, and then leave the entries that were whole. The headers point into
 * the input. A string value keeps its bytes, since ActiveMQ's own clients differ in reading it. */
bool primitives_read_map(Arena *arena, Bytes encoded, Message *into);
bool primitives_read_stream(Arena *arena, Bytes encoded, Message *into);
/* Such as "int" or "String". */
const char *primitive_java_type(const Header *header);

/* Whether the value has a tag of its own. */
bool primitive_is_native(const Header *header);
/* For headers that are all native, and whose names are `java_text_fits`. */
void primitives_put_map(GString *out, const Message *message);
