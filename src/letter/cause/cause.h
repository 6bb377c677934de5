/* letter/cause/cause.h: which bug a letter died of. */
#pragma once
#include "letter/letter.h"

enum {
    /* Raised whenever the same failure would get another id. */
    CAUSE_ALGORITHM = 3,
    CAUSE_ID_BYTES = 8
};

/* Sets id (16 hex digits), title, pattern, origin, found_in, reason, type, code and frame; each
 * text is bounded, valid UTF-8. Takes time linear in the failure's size. */
Cause *cause_of(Arena *arena, const Letter *letter);
/* The same for that origin, even if its queue belongs to a group. Algorithm 1 knew no groups. */
Cause *cause_in(Arena *arena, const Origin *origin, const Letter *letter);

#define CAUSE_OVERFLOW_TITLE "Other failures (too many causes)"
/* Where letters go while the origin of their cause has too many causes with open letters. */
Cause *cause_overflow(Arena *arena, const Origin *origin, const char *found_in);
