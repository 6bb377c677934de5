/* letter/cause/scan.h: steps through a failure's text. Inline, as they run for each word. */
#pragma once
#include "base/bytes.h"

#include <string.h>

/* A list of C strings for the functions below. */
#define SCAN_LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

/* NUL past the end. */
static inline char scan_at(Bytes text, size_t index)
{
    return index < text.len ? (char)text.data[index] : '\0';
}

static inline Bytes scan_from(Bytes text, size_t start)
{
    return start < text.len ? (Bytes){text.len - start, text.data + start} : BYTES("");
}

static inline Bytes scan_until(Bytes text, size_t end)
{
    return (Bytes){MIN(end, text.len), text.data};
}

/* From the start of `first` to the end of `last`, two parts of one text. */
static inline Bytes scan_span(Bytes first, Bytes last)
{
    if (first.len == 0 || last.len == 0)
        return first.len > 0 ? first : last;
    return (Bytes){(size_t)(last.data - first.data) + last.len, first.data};
}

static inline bool scan_is_one_of(char c, const char *set)
{
    for (; *set; set++)
        if (*set == c)
            return true;
    return false;
}

static inline bool scan_starts(Bytes text, const char *prefix)
{
    for (size_t i = 0; prefix[i]; i++)
        if (scan_at(text, i) != prefix[i])
            return false;
    return true;
}

/* Moves past `prefix` if the text starts with it. */
static inline bool scan_take(Bytes *text, const char *prefix)
{
    if (!scan_starts(*text, prefix))
        return false;
    *text = scan_from(*text, strlen(prefix));
    return true;
}

static inline bool scan_take_any(Bytes *text, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (scan_take(text, *prefixes))
            return true;
    return false;
}

static inline bool scan_starts_any(Bytes text, const char *const *prefixes)
{
    return scan_take_any(&text, prefixes);
}

static inline bool scan_is_any(Bytes text, const char *const *words)
{
    for (; *words; words++)
        if (scan_starts(text, *words) && strlen(*words) == text.len)
            return true;
    return false;
}

/* Cuts `suffix` off if the text ends with it. */
static inline bool scan_drop(Bytes *text, const char *suffix)
{
    size_t size = strlen(suffix);
    if (size > text->len || !scan_starts(scan_from(*text, text->len - size), suffix))
        return false;
    text->len -= size;
    return true;
}

static inline bool scan_drop_any(Bytes *text, const char *const *suffixes)
{
    for (; *suffixes; suffixes++)
        if (scan_drop(text, *suffixes))
            return true;
    return false;
}

static inline bool scan_ends_any(Bytes text, const char *const *suffixes)
{
    return scan_drop_any(&text, suffixes);
}

/* Where `part` first starts; the text's length when it does not. Most texts are so short that
 * memmem would spend longer on getting ready. */
static inline size_t scan_find(Bytes text, const char *part)
{
    for (size_t at = 0; at < text.len && text.data; at++) {
        const uint8_t *found = memchr(text.data + at, part[0], text.len - at);
        if (!found)
            break;
        at = (size_t)(found - text.data);
        if (scan_starts(scan_from(text, at), part))
            return at;
    }
    return text.len;
}

static inline bool scan_has_any(Bytes text, const char *const *parts)
{
    for (; *parts; parts++)
        if (scan_find(text, *parts) < text.len)
            return true;
    return false;
}

/* Moves past the last `part`, if there is one. */
static inline bool scan_past_last(Bytes *text, const char *part)
{
    bool found = false;
    for (size_t at; (at = scan_find(*text, part)) < text->len; found = true)
        *text = scan_from(*text, at + strlen(part));
    return found;
}

/* What follows the last of the characters in `set`; all of it when there is none. */
static inline Bytes scan_tail(Bytes text, const char *set)
{
    size_t start = text.len;
    while (start > 0 && !scan_is_one_of(scan_at(text, start - 1), set))
        start--;
    return scan_from(text, start);
}

static inline size_t scan_count_digits(Bytes text)
{
    size_t count = 0;
    while (g_ascii_isdigit(scan_at(text, count)))
        count++;
    return count;
}

/* Of the letters, digits and `punctuation` that the text starts with. */
static inline size_t scan_run_size(Bytes text, const char *punctuation)
{
    size_t size = 0;
    while (g_ascii_isalnum(scan_at(text, size)) || scan_is_one_of(scan_at(text, size), punctuation))
        size++;
    return size;
}

/* Moves past the digits that the text starts with, and counts them. */
static inline size_t scan_take_digits(Bytes *text)
{
    size_t count = scan_count_digits(*text);
    *text = scan_from(*text, count);
    return count;
}

static inline bool scan_is_hex(Bytes text)
{
    for (size_t i = 0; i < text.len; i++)
        if (!g_ascii_isxdigit(text.data[i]))
            return false;
    return text.len > 0;
}

/* The size of a text that opens with a bracket, up to the one that closes it. Brackets in strings
 * do not count, and "=>" and "->" close nothing. All of it when it is not closed. */
static inline size_t scan_bracketed_size(Bytes text)
{
    bool in_string = false;
    size_t depth = 0;
    for (size_t i = 0; i < text.len; i++) {
        char c = scan_at(text, i);
        bool is_arrow = c == '>' && i > 0 && scan_is_one_of(scan_at(text, i - 1), "=-");
        if (in_string && c == '\\')
            i++;
        else if (c == '"')
            in_string = !in_string;
        else if (!in_string && scan_is_one_of(c, "([{<"))
            depth++;
        else if (!in_string && !is_arrow && scan_is_one_of(c, ")]}>") && depth-- <= 1)
            return i + 1;
    }
    return text.len;
}

/* A UUID counts as one, whether it happens to begin with a digit or with a letter. */
static inline bool scan_starts_with_number(Bytes text)
{
    bool is_uuid = scan_at(text, 8) == '-' && scan_at(text, 13) == '-' &&
                   scan_at(text, 18) == '-' && scan_is_hex(scan_until(text, 8));
    return is_uuid || g_ascii_isdigit(scan_at(text, 0));
}

static inline Bytes scan_trim(Bytes text)
{
    while (g_ascii_isspace(scan_at(text, 0)))
        text = scan_from(text, 1);
    while (text.len > 0 && g_ascii_isspace(text.data[text.len - 1]))
        text.len--;
    return text;
}

/* Takes the next line, with its end. */
static inline Bytes scan_line(Bytes *rest)
{
    Bytes line = scan_until(*rest, scan_find(*rest, "\n") + 1);
    *rest = scan_from(*rest, line.len);
    return line;
}
