/* letter/field.c: parsing a field, and reading its value. */
#include "letter/field.h"

#include "base/nearest.h"
#include "letter/header.h"
#include "letter/quotes.h"

#include <string.h>

#define KEY_PREFIX "key."
static const char *const prefixes[] = {
    [FIELD_HEADER] = "header.", [FIELD_LABEL] = "label.", [FIELD_BODY] = "body."};

bool field_is_prefix(const char *text)
{
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_ascii_strcasecmp(text, prefixes[i]) == 0)
            return true;
    return g_ascii_strcasecmp(text, KEY_PREFIX) == 0;
}

const char *field_key_name(const char *text)
{
    size_t size = strlen(KEY_PREFIX);
    return g_ascii_strncasecmp(text, KEY_PREFIX, size) == 0 ? text + size : NULL;
}

/* header."a b" is header.a b, so that what works in a query works in a flag too. */
static bool unquote(Arena *arena, const char **text, Error *err)
{
    const char *dot = strchr(*text, '.');
    if (!dot || !quote_opens(dot + 1))
        return true;
    const char *rest = dot + 1;
    g_autoptr(GString) plain = g_string_new_len(*text, rest - *text);
    if (!quote_read(&rest, plain, err))
        return false;
    *text = arena_copy(arena, plain->str, plain->len + 1);
    return (!*rest && g_utf8_validate_len(plain->str, plain->len, NULL)) ||
           error_set(err, ERROR_INVALID, "a name in quotes must be UTF-8, with nothing after it");
}

static bool parse_place(Arena *arena, const char *text, Field *out, Error *err)
{
    for (FieldKind kind = 0; kind < G_N_ELEMENTS(prefixes); kind++) {
        size_t size = strlen(prefixes[kind]);
        if (g_ascii_strncasecmp(text, prefixes[kind], size) != 0 || text[size] == '\0')
            continue;
        Field field = {.text = arena_printf(arena, "%s%s", prefixes[kind], text + size),
                       .kind = kind};
        field.name = field.text + size;
        if (kind == FIELD_BODY &&
            !json_pointer_parse(arena, bytes_of_string(field.name), &field.pointer, err))
            return false;
        *out = field;
        return true;
    }
    return error_set(err, ERROR_INVALID, "write header.NAME, label.NAME or body./json/pointer");
}

bool field_parse_unquoted(Arena *arena, const char *text, const BusinessKeys *keys, Field *out,
                          Error *err)
{
    const char *name = field_key_name(text);
    if (!name)
        return parse_place(arena, text, out, err);
    const BusinessKey *key = business_key_find(keys, name);
    if (key) {
        *out = key->field;
        out->key = key;
        return true;
    }
    if (!keys || keys->count == 0)
        return error_set(err, ERROR_INVALID, "unknown key; the config has no `keys`");
    const char **names = ARENA_NEW(arena, const char *, keys->count + 1);
    for (size_t i = 0; i < keys->count; i++)
        names[i] = keys->items[i].name;
    return error_set(err, ERROR_INVALID, "unknown key; %s", nearest_advice(arena, name, names));
}

bool field_parse(Arena *arena, const char *text, const BusinessKeys *keys, Field *out, Error *err)
{
    return unquote(arena, &text, err) && field_parse_unquoted(arena, text, keys, out, err);
}

bool field_parse_definition(Arena *arena, const char *text, Field *out, Error *err)
{
    return unquote(arena, &text, err) && parse_place(arena, text, out, err);
}

static bool read_header(Arena *arena, const Header *header, Bytes *value)
{
    if (!header || header->value_case == HEADER__VALUE__NOT_SET ||
        header->value_case == HEADER__VALUE_CONTAINER)
        return false;
    *value = header_to_text(arena, header);
    return true;
}

static bool read_body(Arena *arena, JsonPointer pointer, Bytes body, Bytes *value)
{
    JsonValue found;
    if (!json_scan(body, &found) || !json_pointer_find(pointer, found, &found) ||
        bytes_is(found, "null"))
        return false;
    *value = json_text(arena, found);
    return true;
}

bool field_read(Arena *arena, const Field *field, const Letter *letter, Bytes *value)
{
    if (field->kind == FIELD_HEADER)
        return read_header(arena, header_last(letter->message, field->name), value);
    if (field->kind == FIELD_BODY)
        return read_body(arena, field->pointer, message_body(letter->message), value);
    const char *label = letter_label(letter, field->name);
    if (label)
        *value = bytes_of_string(label);
    return label != NULL;
}

const BusinessKey *business_key_find(const BusinessKeys *keys, const char *name)
{
    for (size_t i = 0; keys && i < keys->count; i++)
        if (strcmp(keys->items[i].name, name) == 0)
            return &keys->items[i];
    return NULL;
}
