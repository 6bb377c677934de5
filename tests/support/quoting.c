/* support/quoting.c: the reverse of letter/query/syntax.c. */
#include "support/quoting.h"

#include "letter/field.h"
#include "letter/query/syntax.h"
#include "letter/quotes.h"

#include <string.h>

/* A NUL follows `value`. */
static bool needs_quotes(Bytes value)
{
    for (size_t i = 0; i < value.len; i++)
        if (!g_ascii_isalnum(value.data[i]) && !(value.data[i] && strchr("._-/@$", value.data[i])))
            return true;
    return value.len == 0 || bytes_contain(value, BYTES("..")) ||
           field_prefix_size((char *)value.data) > 0 || value.data[0] == '-' ||
           query_is_operator(value);
}

char *query_quote(Arena *arena, Bytes value)
{
    value = bytes_copy(arena, value);
    return needs_quotes(value) ? quote_write(arena, value) : (char *)value.data;
}
