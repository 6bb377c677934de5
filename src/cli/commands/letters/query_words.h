/* cli/commands/letters/query_words.h: one query from the arguments that a shell made of it. */
#pragma once
#include "config/config.h"

/* One argument is the query as it stands. Among several, one with blanks gets back the quotes that
 * the shell took: `a phrase` is "a phrase", and `header.name:Ann Lee` is header.name:"Ann Lee". */
const char *query_from_words(Arena *arena, TextList words);
