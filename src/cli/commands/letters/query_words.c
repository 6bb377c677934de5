/* cli/commands/letters/query_words.c: telling a phrase that lost its quotes from a list of terms.
 */
#include "cli/commands/letters/query_words.h"

#include <string.h>

#define CASELESS_MATCH(pattern, text) g_regex_match_simple((pattern), (text), G_REGEX_CASELESS, 0)
#define TERM_NAME "[a-z-]+(\\.[^\\s:]+)?:(?!//)"

/* Where the part that needs quotes begins; NULL when the word is query text already. */
static const char *unquoted_part(const char *word)
{
    if (!strpbrk(word, " \t") || strchr(word, '"') ||
        CASELESS_MATCH("\\s(-\\pL|" TERM_NAME "\\S)", word))
        return NULL;
    if (CASELESS_MATCH("^-?(body|(body|header|label|key)\\.[^\\s:]+):", word))
        return strchr(word, ':') + 1;
    if (CASELESS_MATCH("^" TERM_NAME "\\S", word))
        return NULL;
    return *word == '-' ? word + 1 : word;
}

const char *query_from_words(Arena *arena, TextList words)
{
    g_autoptr(GString) query = g_string_new(NULL);
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        const char *part = words.count > 1 ? unquoted_part(word) : NULL;
        if (query->len > 0)
            g_string_append_c(query, ' ');
        if (part) {
            g_autoptr(GString) escaped = g_string_new(part);
            g_string_replace(escaped, "\\", "\\\\", 0);
            g_string_append_printf(query, "%.*s\"%s\"", (int)(part - word), word, escaped->str);
        } else {
            g_string_append(query, word);
        }
    }
    return arena_strdup(arena, query->str);
}
