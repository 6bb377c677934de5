/* base/text/blanks.c: Unicode's white space, and what cannot be seen. */
#include "base/text/blanks.h"

#include <glib.h>
#include <string.h>

bool blank_is_at(const char *at)
{
    gunichar c = g_utf8_get_char(at);
    return g_unichar_isspace(c) || c == 0xfeff || c == 0x200b || c == 0x200e || c == 0x200f;
}

char *blanks_trim(char *text)
{
    while (*text && blank_is_at(text))
        text = g_utf8_next_char(text);
    char *end = text + strlen(text);
    while (end > text && blank_is_at(g_utf8_prev_char(end)))
        end = g_utf8_prev_char(end);
    *end = '\0';
    return text;
}
