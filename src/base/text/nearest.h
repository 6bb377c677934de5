/* base/text/nearest.h: the name that a misspelt word was probably meant to be. */
#pragma once
#include "base/arena.h"

/* `names` ends with NULL. Ignores ASCII case. NULL when no name is close. */
const char *nearest_name(const char *word, const char *const *names);
/* `did you mean "queue"?`, or `use a, b or c` when no name is close. */
char *nearest_advice(Arena *arena, const char *word, const char *const *names);
