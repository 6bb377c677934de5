/* letter/field.c: parsing selectors, and reading the value that one picks. */
#include "letter/field.h"

#include "letter/header.h"

#include <string.h>

static const char *const prefixes[] = {
    [SELECTOR_HEADER] = "header.", [SELECTOR_LABEL] = "label.", [SELECTOR_BODY] = "body."};

bool selector_parse(Arena *arena, const char *text, Selector *out, Error *err)
{
    for (SelectorKind kind = 0; kind < G_N_ELEMENTS(prefixes); kind++) {
        size_t size = strlen(prefixes[kind]);
        if (g_ascii_strncasecmp(text, prefixes[kind], size) != 0 || text[size] == '\0')
            continue;
        Selector selector = {.text = arena_printf(arena, "%s%s", prefixes[kind], text + size),
                             .kind = kind};
        selector.name = selector.text + size;
        if (kind == SELECTOR_BODY &&
            !json_pointer_parse(arena, bytes_of_string(selector.name), &selector.pointer, err))
            return false;
        *out = selector;
        return true;
    }
    return error_set(err, ERROR_INVALID, "write header.NAME, label.NAME or body./json/pointer");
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

bool selector_read(Arena *arena, const Selector *selector, const Letter *letter, Bytes *value)
{
    if (selector->kind == SELECTOR_HEADER)
        return read_header(arena, header_last(letter->message, selector->name), value);
    if (selector->kind == SELECTOR_BODY)
        return read_body(arena, selector->pointer, message_body(letter->message), value);
    const char *label = letter_label(letter, selector->name);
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
