/* letter/query/syntax.c: quotes, commas and colons. */
#include "letter/query/syntax.h"

#include "letter/field.h"

#include <string.h>

/* Chat programs and Chinese keyboards turn straight quotes into these. */
#define CURLY_OPEN "“"
#define CURLY_CLOSE "”"

static bool at_space(const char *at)
{
    return g_unichar_isspace(g_utf8_get_char(at));
}

static bool at_term_end(const char *at)
{
    return *at == '\0' || at_space(at);
}

static bool at_quote(const char *at)
{
    return *at == '"' || g_str_has_prefix(at, CURLY_OPEN);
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

/* A backslash that starts no escape is itself, so that C:\temp needs no care. */
static const char *read_quoted_byte(const char *at, GString *word)
{
    if (at[0] == '\\' && at[1] == 'x' && g_ascii_isxdigit(at[2]) && g_ascii_isxdigit(at[3])) {
        g_string_append_c(word,
                          (char)(g_ascii_xdigit_value(at[2]) * 16 + g_ascii_xdigit_value(at[3])));
        return at + 4;
    }
    at += at[0] == '\\' && (at[1] == '"' || at[1] == '\\');
    g_string_append_c(word, *at);
    return at + 1;
}

static bool read_quoted(const char **cursor, GString *word, Error *err)
{
    const char *closer = **cursor == '"' ? "\"" : CURLY_CLOSE;
    for (*cursor += strlen(closer); !g_str_has_prefix(*cursor, closer);) {
        if (**cursor == '\0')
            return error_set(err, ERROR_INVALID, "a quote is not closed");
        *cursor = read_quoted_byte(*cursor, word);
    }
    *cursor += strlen(closer);
    return true;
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
        if (at_quote(*cursor) && (word->len == 0 || field_is_prefix(word->str))) {
            if (!read_quoted(cursor, word, err))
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
    if (at_quote(start))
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
        term->bare = term->bare && !at_quote(*cursor);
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
