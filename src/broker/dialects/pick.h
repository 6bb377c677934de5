/* broker/dialects/pick.h: reading the values that a dialect points to, out of one letter. Pure. */
#pragma once
#include "config/dialects.h"
#include "letter/header.h"

typedef struct {
    Arena *arena;
    const Letter *letter; /* It has a message, and may have no source. */
    const Dialect *dialect;
    const char *origin; /* For {origin} in a pattern; NULL until it is known. */
} Picker;

/* False when the letter lacks it, or it does not fit. The value may be empty, and may point into
 * the letter. */
bool pick_read(const Picker *picker, const Pick *pick, Bytes *value);
/* Whether the letter has its place at all, whatever is in it. */
bool pick_has_place(const Picker *picker, const Pick *pick);
/* Its place or its fixed text, as the config spells it. */
const char *pick_name(const Pick *pick);
/* Whether the dialect recognises the letter. */
bool picker_fits(const Picker *picker);
/* Whether any of them is there. */
bool picks_hold(const Picker *picker, Picks picks);
/* The first value that is not empty; else an empty one. */
Bytes picks_text(const Picker *picker, Picks picks);
/* The first that is a number from 0 to `most`. Frameworks write -1 for "none". */
bool picks_number(const Picker *picker, Picks picks, int64_t most, int64_t *out);
/* The first that is a time, or NULL. */
Timestamp *picks_time(const Picker *picker, Picks picks);
/* One more than the index of the latest header that any of them reads; 0 for none. */
size_t picks_position(const Picker *picker, Picks picks);

/* RFC 3339 and the like, or seconds, milliseconds or microseconds since 1970. */
bool dialect_parse_time(Bytes text, int64_t *time_us);
