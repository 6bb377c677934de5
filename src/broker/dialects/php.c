/* broker/dialects/php.c: walks PHP's serialize() format, without building a tree. */
#include "broker/dialects/php.h"

#include "json/encode.h"

#include <string.h>

#define OBJECT "O:"
#define OBJECT_IN_BASE64 "Tzo"

enum {
    DEPTH_MAX = 256
};

/* Ranges of the serialized text. */
typedef struct {
    Bytes whole;
    Bytes scalar;
    Bytes count; /* The digits that say how many members an array or an object has. */
    Bytes members;
} Value;

typedef struct {
    Value parent;
    Value name;
    Value value;
} Member;

static Bytes take_bytes(Bytes *rest, size_t length)
{
    Bytes taken = bytes_slice(*rest, 0, length);
    *rest = bytes_slice(*rest, length, rest->len);
    return taken;
}

static bool take(Bytes *rest, const char *literal)
{
    if (!bytes_has_prefix(*rest, literal))
        return false;
    take_bytes(rest, strlen(literal));
    return true;
}

static bool take_until(Bytes *rest, char end, Bytes *out)
{
    const uint8_t *at = rest->len > 0 ? memchr(rest->data, end, rest->len) : NULL;
    if (!at)
        return false;
    *out = take_bytes(rest, (size_t)(at - rest->data));
    take_bytes(rest, 1);
    return true;
}

/* SIZE_MAX unless it is a number of at most nine digits. */
static size_t number_of(Bytes digits)
{
    size_t number = 0;
    for (size_t i = 0; i < digits.len; i++) {
        if (i == 9 || !g_ascii_isdigit(digits.data[i]))
            return SIZE_MAX;
        number = number * 10 + (size_t)(digits.data[i] - '0');
    }
    return digits.len > 0 ? number : SIZE_MAX;
}

/* LENGTH, a colon, and that many bytes between `open` and `close`. */
static bool take_sized(Bytes *rest, const char *open, const char *close, Bytes *out)
{
    Bytes length;
    if (!take_until(rest, ':', &length) || !take(rest, open) || number_of(length) > rest->len)
        return false;
    *out = take_bytes(rest, number_of(length));
    return take(rest, close);
}

static bool take_value(Bytes *rest, int depth, Value *out);

static bool take_members(Bytes *rest, int depth, Value *out)
{
    if (depth == DEPTH_MAX || !take_until(rest, ':', &out->count) || !take(rest, "{"))
        return false;
    Bytes start = *rest;
    Value name;
    Value value;
    for (size_t left = number_of(out->count); left > 0; left--)
        if (!take_value(rest, depth + 1, &name) || !take_value(rest, depth + 1, &value))
            return false;
    out->members = bytes_slice(start, 0, start.len - rest->len);
    return take(rest, "}");
}

static bool take_content(Bytes *rest, int depth, Value *out)
{
    Bytes unread;
    if (take(rest, "s:") || take(rest, "E:"))
        return take_sized(rest, "\"", "\";", &out->scalar);
    if (take(rest, "i:") || take(rest, "d:") || take(rest, "b:"))
        return take_until(rest, ';', &out->scalar);
    if (take(rest, "r:") || take(rest, "R:"))
        return take_until(rest, ';', &unread);
    if (take(rest, "a:"))
        return take_members(rest, depth, out);
    if (take(rest, OBJECT))
        return take_sized(rest, "\"", "\":", &unread) && take_members(rest, depth, out);
    if (take(rest, "C:"))
        return take_sized(rest, "\"", "\":", &unread) && take_sized(rest, "{", "}", &unread);
    return take(rest, "N;");
}

static bool take_value(Bytes *rest, int depth, Value *out)
{
    Bytes start = *rest;
    *out = (Value){0};
    bool valid = take_content(rest, depth, out);
    out->whole = bytes_slice(start, 0, start.len - rest->len);
    return valid;
}

/* A private property is named "\0Class\0name", and a protected one "\0*\0name". */
static bool is_named(Bytes name, Bytes step)
{
    Bytes owner;
    if (name.len > 0 && name.data[0] == '\0') {
        take_bytes(&name, 1);
        take_until(&name, '\0', &owner);
    }
    return bytes_is(step, "-") || (name.len > 0 && bytes_equal(name, step));
}

static bool find_member(Value parent, Bytes step, Member *found)
{
    Bytes rest = parent.members;
    Member each = {.parent = parent};
    bool any = false;
    while (take_value(&rest, 0, &each.name) && take_value(&rest, 0, &each.value)) {
        if (is_named(each.name.scalar, step)) {
            *found = each;
            any = true;
        }
    }
    return any;
}

static bool find(Bytes text, JsonPointer pointer, Member *found)
{
    if (pointer.count == 0 || !take_value(&text, 0, &found->value) || text.len > 0)
        return false;
    for (size_t i = 0; i < pointer.count; i++)
        if (!find_member(found->value, pointer.steps[i], found))
            return false;
    return true;
}

/* What serialize() wrote; empty for a body that holds no object. */
static Bytes decode(Arena *arena, Bytes body)
{
    if (bytes_has_prefix(body, OBJECT_IN_BASE64) && !base64_decode(arena, body, &body))
        return BYTES("");
    if (!bytes_has_prefix(body, OBJECT))
        return BYTES("");
    uint8_t *text = ARENA_NEW(arena, uint8_t, body.len);
    size_t length = 0;
    for (size_t i = 0; i < body.len; i++) {
        bool escaped = body.data[i] == '\\' && i + 1 < body.len;
        i += escaped;
        text[length++] = escaped && body.data[i] == '0' ? '\0' : body.data[i];
    }
    return bytes_of(text, length);
}

static Bytes encode(Arena *arena, const GString *text, bool in_base64)
{
    g_autoptr(GString) body = g_string_sized_new(text->len);
    for (size_t i = 0; i < text->len; i++) {
        char byte = text->str[i];
        if (byte == '\0' || byte == '\\' || byte == '\'' || byte == '"')
            g_string_append_c(body, '\\');
        g_string_append_c(body, byte == '\0' ? '0' : byte);
    }
    if (!in_base64)
        return bytes_of(arena_copy(arena, body->str, body->len), body->len);
    g_autofree char *base64 = g_base64_encode((const guchar *)body->str, body->len);
    return bytes_of_string(arena_strdup(arena, base64));
}

bool php_find(Arena *arena, Bytes body, JsonPointer pointer, Bytes *value)
{
    Member found;
    if (!find(decode(arena, body), pointer, &found))
        return false;
    *value = found.value.scalar;
    return true;
}

/* By its look alone, because a class that serializes itself can hide one anywhere. */
static bool may_have_reference(Bytes text)
{
    for (size_t i = 0; i + 2 < text.len; i++)
        if (g_ascii_tolower((char)text.data[i]) == 'r' && text.data[i + 1] == ':' &&
            g_ascii_isdigit(text.data[i + 2]))
            return true;
    return false;
}

Bytes php_without(Arena *arena, Bytes body, JsonPointer pointer)
{
    Bytes text = decode(arena, body);
    Member found;
    if (!find(text, pointer, &found) || !bytes_has_prefix(found.name.whole, "s:") ||
        found.name.scalar.len == 0)
        return body;
    g_autoptr(GString) out = g_string_new_len((const char *)text.data, (gssize)text.len);
    if (may_have_reference(text)) {
        out->str[found.name.scalar.data + found.name.scalar.len - 1 - text.data] = '_';
    } else {
        Bytes count = found.parent.count;
        g_string_erase(out, found.name.whole.data - text.data,
                       (gssize)(found.name.whole.len + found.value.whole.len));
        g_string_erase(out, count.data - text.data, (gssize)count.len);
        g_string_insert(out, count.data - text.data,
                        arena_printf(arena, "%zu", number_of(count) - 1));
    }
    return encode(arena, out, bytes_has_prefix(body, OBJECT_IN_BASE64));
}
