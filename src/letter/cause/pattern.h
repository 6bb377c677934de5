/* letter/cause/pattern.h: a failure's text without what differs between failures of one bug. */
#pragma once
#include "base/bytes.h"

typedef struct {
    /* To hash. All placeholders are alike in it, since one id may look like a number and the next
     * like hex. */
    Bytes key;
    /* To show, with placeholders such as <n> and <email>. Valid UTF-8. */
    char *text;
} Pattern;

/* One pass over any bytes. Both results are bounded. */
Pattern pattern_of(Arena *arena, Bytes text);
