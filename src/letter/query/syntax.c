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
    return bytes_is(word, "AND") || bytes_is(word, "OR") || bytes_is(word, "NOT") ||
           bytes_is(word, "&&") || bytes_is(word, "||");
}

/* Reads up to one of `stops` or the end of the term. A quote may open the word, the pattern in
 * ~"a b*" or the name in header."a b". Elsewhere in a word it is itself. */
static bool read_word(Arena *arena, const char **cursor, const char *stops, ValueSyntax *out,
                      Error *err)
{
    g_autoptr(GString) word = g_string_new("");
    *out = (ValueSyntax){.start = *cursor};
    *cursor += **cursor == '~' && quote_opens(*cursor + 1);
    while (!at_term_end(*cursor) && !strchr(stops, **cursor)) {
        if (out->quoted)
            return error_set(err, ERROR_INVALID,
                             "text follows a closing quote; inside quotes, write a quote as \\\"");
        if (quote_opens(*cursor) && word->len == field_prefix_size(word->str)) {
            if (!quote_read(cursor, word, err))
                return false;
            out->quoted = true;
        } else {
            g_string_append_unichar(word, g_utf8_get_char(*cursor));
            *cursor = g_utf8_next_char(*cursor);
        }
    }
    out->text = bytes_copy(arena, bytes_of(word->str, word->len));
    out->end = *cursor;
    return true;
}

static bool read_name(Arena *arena, const char **cursor, TermSyntax *term, Error *err)
{
    ValueSyntax word;
    if (quote_opens(*cursor + (**cursor == '~')))
        return true;
    if (!read_word(arena, cursor, ":,", &word, err))
        return false;
    if (**cursor != ':') {
        *cursor = word.start;
        return true;
    }
    if (!g_utf8_validate_len((const char *)word.text.data, word.text.len, NULL))
        return error_set(err, ERROR_INVALID, "a name must be UTF-8 without NUL");
    term->name = (const char *)word.text.data;
    term->name_quoted = word.quoted;
    ++*cursor;
    return true;
}

static bool read_values(Arena *arena, const char **cursor, TermSyntax *term, Error *err)
{
    for (;; ++*cursor) {
        ValueSyntax value;
        /* A name alone is left for the parser, which knows whether it is a term at all. */
        if (term->name && term->value_count == 0 && at_term_end(*cursor))
            return true;
        if (at_term_end(*cursor) || **cursor == ',')
            return error_set(err, ERROR_INVALID,
                             "a value is missing; write a,b without spaces, or put text in quotes");
        if (!read_word(arena, cursor, ",", &value, err))
            return false;
        ARENA_APPEND(arena, term->values, term->value_count, value);
        if (**cursor != ',')
            return true;
    }
}

bool query_read_term(Arena *arena, const char **cursor, TermSyntax *out, Error *err)
{
    *out = (TermSyntax){.start = *cursor, .negated = **cursor == '-'};
    *cursor += out->negated;
    bool read =
        out->negated && (at_term_end(*cursor) || **cursor == '-')
            ? error_set(err, ERROR_INVALID, "one - goes right before the term that it negates")
            : read_name(arena, cursor, out, err) && read_values(arena, cursor, out, err);
    while (!at_term_end(*cursor))
        *cursor = g_utf8_next_char(*cursor);
    out->end = *cursor;
    return read;
}
