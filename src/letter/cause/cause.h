/* letter/cause/cause.h: which bug a letter died of. */
#pragma once
#include "letter/letter.h"

/* Raised whenever the same failure would get another id. */
enum {
    CAUSE_ALGORITHM = 1
};

/* Sets id (16 hex digits), title, pattern, origin, reason, type, code and frame; each text is
 * bounded, valid UTF-8. Takes time linear in the failure's size. */
Cause *cause_of(Arena *arena, const Letter *letter);
/* Where the letters of an origin go once it has too many causes. */
Cause *cause_overflow(Arena *arena, const Origin *origin);
