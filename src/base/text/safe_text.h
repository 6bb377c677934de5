/* base/text/safe_text.h: any bytes as text that a screen shows and does not obey. */
#pragma once
#include "base/bytes.h"

/* Controls, direction overrides and bytes that are not UTF-8 become escapes such as \x1b or
 * \u202e. Line feeds and tabs stay. Valid JSON stays valid and means the same. */
void text_append_safe(GString *safe, Bytes text);
/* The same on one line: line feeds and tabs are escaped too. */
char *text_line(Arena *arena, Bytes text);
