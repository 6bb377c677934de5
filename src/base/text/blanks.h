/* base/text/blanks.h: the white space around what people type or paste. Both take valid UTF-8. */
#pragma once
#include <stdbool.h>

/* With those that show as nothing: the byte order mark, and the spaces and marks of no width. */
bool blank_is_at(const char *at);
/* Ends `text` before its last blanks, and points past its first. */
char *blanks_trim(char *text);
