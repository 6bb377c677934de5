/* letter/query/syntax.c: words, commas and colons. */
#include "letter/query/syntax.h"

#include "letter/field.h"
#include "letter/quotes.h"

#include <string.h>

static bool at_space(const char *at)
{
    return g_unichar_isspace(g_utf8_get_char(at));
}

static bool at_term_end(const char *at)
{
    return *at == '\0' || at_space(at);
}

const char *query_skip_space(const char *text)
{
    while (at_space(text))
        text = g_utf8_next_char(text);
    return text;
}

bool query_is_operator(Bytes word)
{
    return bytes_is(word, "AND") || bytes_is(word, "OR") || bytes_is(word, "NOT");
}

/* Reads up to one of `stops` or the end of the term. A quote may open the word, or the name in
 * header."a b". Elsewhere in a word it is itself. */
static bool read_word(Arena *arena, const char **cursor, const char *stops, Bytes *out, Error *err)
{
    g_autoptr(GString) word = g_string_new("");
    for (bool closed = false; !at_term_end(*cursor) && !strchr(stops, **cursor);) {
        if (closed)
            return error_set(err, ERROR_INVALID,
                             "text follows a closing quote; inside quotes, write a quote as \\\"");
        if (quote_opens(*cursor) && (word->len == 0 || field_is_prefix(word->str))) {
            if (!quote_read(cursor, word, err))
                return false;
            closed = true;
        } else {
            g_string_append_unichar(word, g_utf8_get_char(*cursor));
            *cursor = g_utf8_next_char(*cursor);
        }
    }
    *out = bytes_copy(arena, bytes_of(word->str, word->len));
    return true;
}

static bool read_name(Arena *arena, const char **cursor, TermSyntax *term, Error *err)
{
    const char *start = *cursor;
    Bytes word;
    if (quote_opens(start))
        return true;
    if (!read_word(arena, cursor, ":,", &word, err))
        return false;
    if (**cursor != ':') {
        *cursor = start;
        return true;
    }
    if (!g_utf8_validate_len((const char *)word.data, word.len, NULL))
        return error_set(err, ERROR_INVALID, "a name must be UTF-8 without NUL");
    term->name = (const char *)word.data;
    ++*cursor;
    return true;
}

static bool read_values(Arena *arena, const char **cursor, TermSyntax *term, Error *err)
{
    for (;; ++*cursor) {
        Bytes value;
        /* A name alone is left for the parser, which knows whether it is a term at all. */
        if (term->name && term->value_count == 0 && at_term_end(*cursor))
            return true;
        if (at_term_end(*cursor) || **cursor == ',')
            return error_set(err, ERROR_INVALID,
                             "a value is missing; write a,b without spaces, or put text in quotes");
        term->bare = term->bare && !quote_opens(*cursor);
        if (!read_word(arena, cursor, ",", &value, err))
            return false;
        ARENA_APPEND(arena, term->values, term->value_count, value);
        if (**cursor != ',')
            return true;
    }
}

bool query_read_term(Arena *arena, const char **cursor, TermSyntax *out, Error *err)
{
    *out = (TermSyntax){.negated = **cursor == '-', .bare = true};
    *cursor += out->negated;
    if (out->negated && (at_term_end(*cursor) || **cursor == '-'))
        error_set(err, ERROR_INVALID, "one - goes right before the term that it negates");
    else if (read_name(arena, cursor, out, err) && read_values(arena, cursor, out, err))
        return true;
    while (!at_term_end(*cursor))
        *cursor = g_utf8_next_char(*cursor);
    return false;
}
