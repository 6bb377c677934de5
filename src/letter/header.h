/* letter/header.h: a message's headers: a flat list in which members follow their container. */
#pragma once
#include "letter/letter.h"
#include "json/pointer.h"

enum {
    HEADER_DEPTH_MAX = 64
};

/* The first or the last header of that name at depth 0, or NULL. `message` may be NULL. */
const Header *header_first(const Message *message, const char *name);
const Header *header_last(const Message *message, const char *name);
/* The index after the header at `index` and all its members: that of its next sibling, if any. */
size_t header_skip(const Message *message, size_t index);
/* The value at `pointer` in the header at `index`, which is a table, an array or JSON text; or
 * NULL. The step "-" is the last item of an array. */
const Header *header_inside(Arena *arena, const Message *message, size_t index,
                            JsonPointer pointer);

/* A text or bytes value as it is; empty for any other, and for NULL. */
Bytes header_bytes(const Header *header);
/* Any value as a person would type it; empty for null and for a container. */
Bytes header_to_text(Arena *arena, const Header *header);
/* By its type, whatever a text may spell. */
bool header_is_number(const Header *header);

/* Its name speaks of retries or attempts. */
bool header_names_retries(const Header *header);
/* Brokers, frameworks or tracers write it anew on the way, so it does not tell messages apart. */
bool header_changes_in_transit(const Header *header);

/* Both make a header at depth 0: the first a null one. */
Header *header_new(Arena *arena, Bytes name);
Header *header_new_text(Arena *arena, Bytes name, Bytes text);
/* With the value's type, where headers have one. Any other value is the text that spells it. */
Header *header_new_json(Arena *arena, Bytes name, JsonValue value);

/* These replace the message's list and leave the old one alone, so a shallow copy may be edited.
 * `header_remove` takes out, with their members, the headers whose names match; `*` is any text. */
void header_add(Arena *arena, Message *message, Header *header);
void header_remove(Arena *arena, Message *message, const char *const *patterns, size_t count);

/* Refuses a member without a container, nesting past the limit, and a number outside its type. */
MUST_USE bool headers_check(const Message *message, Error *err);
