/* letter/quotes.h: quoted text, as queries and the names of fields write it. */
#pragma once
#include "base/bytes.h"
#include "base/error.h"

bool quote_opens(const char *at);
/* Appends what the quotes at `*cursor` hold to `word`, and moves past them. */
MUST_USE bool quote_read(const char **cursor, GString *word, Error *err);
/* Any bytes in quotes, so that quote_read gives them back. */
char *quote_write(Arena *arena, Bytes text);
/* As a term's value: in quotes wherever it could be read as more than text. */
const char *quote_if_needed(Arena *arena, const char *value);
