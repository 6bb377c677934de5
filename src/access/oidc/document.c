/* access/oidc/document.c: strict reading on top of jansson. */
#include "access/oidc/document.h"

#include <string.h>

enum {
    QUOTE_BYTES_MAX = 160
};

json_t *document_parse(Bytes json)
{
    if (json.len == 0 || json.len > DOCUMENT_BYTES_MAX)
        return NULL;
    json_auto_t *root = json_loadb((const char *)json.data, json.len,
                                   JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, NULL);
    return json_is_object(root) ? g_steal_pointer(&root) : NULL;
}

const char *document_text(const json_t *object, const char *name)
{
    const char *text = json_string_value(json_object_get(object, name));
    return text && *text != '\0' ? text : NULL;
}

bool document_lists(const json_t *value, const char *text)
{
    for (size_t i = 0; i < json_array_size(value); i++)
        if (g_strcmp0(json_string_value(json_array_get(value, i)), text) == 0)
            return true;
    return g_strcmp0(json_string_value(value), text) == 0;
}

const char *document_format(Arena *arena, const json_t *object)
{
    size_t flags = JSON_COMPACT | JSON_ENSURE_ASCII;
    size_t size = json_dumpb(object, NULL, 0, flags);
    char *text = arena_alloc(arena, size + 1, 1);
    json_dumpb(object, text, size, flags);
    return text;
}

const char *document_quote(Arena *arena, const char *text)
{
    char *quote = arena_copy(arena, text, strnlen(text, QUOTE_BYTES_MAX));
    for (char *at = quote; *at != '\0'; at++)
        if (!g_ascii_isprint(*at))
            *at = '?';
    return quote;
}
