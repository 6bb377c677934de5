/* base/bytes.c: comparing, searching and showing bytes. */
#include "base/bytes.h"

#include <string.h>

Bytes bytes_of(const void *data, size_t size)
{
    return (Bytes){size, (uint8_t *)data};
}

Bytes bytes_of_string(const char *text)
{
    return bytes_of(text, strlen(text));
}

Bytes bytes_copy(Arena *arena, Bytes bytes)
{
    return bytes_of(arena_copy(arena, bytes.data, bytes.len), bytes.len);
}

Bytes bytes_slice(Bytes bytes, size_t start, size_t end)
{
    end = MIN(end, bytes.len);
    return start < end ? bytes_of(bytes.data + start, end - start) : BYTES("");
}

int string_order(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

int bytes_compare(Bytes a, Bytes b)
{
    size_t shared = MIN(a.len, b.len);
    int order = shared > 0 ? memcmp(a.data, b.data, shared) : 0;
    return order != 0 ? order : (a.len > b.len) - (a.len < b.len);
}

bool bytes_equal(Bytes a, Bytes b)
{
    return a.len == b.len && bytes_compare(a, b) == 0;
}

bool bytes_is(Bytes bytes, const char *text)
{
    return bytes_equal(bytes, bytes_of_string(text));
}

bool bytes_has_prefix(Bytes bytes, const char *prefix)
{
    return bytes_is(bytes_slice(bytes, 0, strlen(prefix)), prefix);
}

bool bytes_has_suffix(Bytes bytes, const char *suffix)
{
    size_t size = strlen(suffix);
    return size <= bytes.len && bytes_is(bytes_slice(bytes, bytes.len - size, bytes.len), suffix);
}

/* Moves `rest` past the first `part` in it. */
static bool skip_past(Bytes *rest, Bytes part)
{
    if (part.len == 0 || part.len > rest->len)
        return part.len == 0;
    const uint8_t *found = memmem(rest->data, rest->len, part.data, part.len);
    if (found)
        *rest = bytes_slice(*rest, (size_t)(found - rest->data) + part.len, rest->len);
    return found != NULL;
}

bool bytes_contain(Bytes bytes, Bytes part)
{
    return skip_past(&bytes, part);
}

/* Moves `pattern` past its first star, and gives what came before that. False if it has none. */
static bool take_until_star(Bytes *pattern, Bytes *piece)
{
    const uint8_t *star = pattern->len > 0 ? memchr(pattern->data, '*', pattern->len) : NULL;
    if (!star)
        return false;
    *piece = bytes_of(pattern->data, (size_t)(star - pattern->data));
    *pattern = bytes_slice(*pattern, piece->len + 1, pattern->len);
    return true;
}

bool bytes_match_bytes(Bytes bytes, Bytes pattern)
{
    Bytes piece;
    if (!take_until_star(&pattern, &piece))
        return bytes_equal(bytes, pattern);
    if (!bytes_equal(bytes_slice(bytes, 0, piece.len), piece))
        return false;
    Bytes rest = bytes_slice(bytes, piece.len, bytes.len);
    while (take_until_star(&pattern, &piece))
        if (!skip_past(&rest, piece))
            return false;
    return pattern.len <= rest.len &&
           bytes_equal(bytes_slice(rest, rest.len - pattern.len, rest.len), pattern);
}

bool bytes_match(Bytes bytes, const char *pattern)
{
    return bytes_match_bytes(bytes, bytes_of_string(pattern));
}

bool bytes_are_utf8(Bytes bytes)
{
    const char *stop = NULL;
    while (bytes.len > 0 && !g_utf8_validate_len((const char *)bytes.data, bytes.len, &stop)) {
        if (*stop != '\0')
            return false;
        bytes = bytes_slice(bytes, (size_t)((const uint8_t *)stop - bytes.data) + 1, bytes.len);
    }
    return true;
}

bool bytes_are_text(Bytes bytes)
{
    for (size_t i = 0; i < bytes.len; i++)
        if (bytes.data[i] < '\a' || (bytes.data[i] > '\r' && bytes.data[i] < '\033'))
            return false;
    return bytes_are_utf8(bytes);
}

char *bytes_to_text(Arena *arena, Bytes bytes)
{
    if (bytes.len == 0)
        return arena_strdup(arena, "");
    g_autofree char *text = g_utf8_make_valid((const char *)bytes.data, (gssize)bytes.len);
    return arena_strdup(arena, text);
}

char *bytes_to_hex(Arena *arena, Bytes bytes)
{
    static const char digits[] = "0123456789abcdef";
    char *hex = arena_alloc(arena, bytes.len + 1, 2);
    for (size_t i = 0; i < bytes.len; i++) {
        hex[2 * i] = digits[bytes.data[i] >> 4];
        hex[2 * i + 1] = digits[bytes.data[i] & 15];
    }
    return hex;
}
