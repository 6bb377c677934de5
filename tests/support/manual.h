/* support/manual.h: the pages under docs/, for the tests that keep them true. */
#pragma once
#include "base/arena.h"

char *manual_page(Arena *arena, const char *name);
/* The first group of each match of a multi-line regular expression, and then NULL. Fails the test
 * when nothing matches. */
const char **manual_find(Arena *arena, const char *text, const char *pattern);
/* The fenced blocks of one language, in the same way. */
const char **manual_blocks(Arena *arena, const char *page, const char *language);
