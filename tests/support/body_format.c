/* support/body_format.c: reads and patches as the view does, without a letter. */
#include "support/body_format.h"

#include "support/test.h"

#include <string.h>

char *with_double_quotes(Arena *arena, const char *text)
{
    return g_strdelimit(arena_strdup(arena, text), "'", '"');
}

Bytes from_hex(Arena *arena, const char *hex)
{
    Bytes bytes = bytes_of(arena_alloc(arena, strlen(hex) + 1, 1), 0);
    for (; *hex != '\0'; hex += *hex == ' ' ? 1 : 2)
        if (*hex != ' ')
            bytes.data[bytes.len++] =
                (uint8_t)(g_ascii_xdigit_value(hex[0]) << 4 | g_ascii_xdigit_value(hex[1]));
    return bytes;
}

char *format_read(Arena *arena, const BodyFormat *format, BodyInput input, BodyNode **root)
{
    Error err;
    g_autoptr(GString) json = g_string_new("");
    BodyWriter out = {json, BODY_BYTES_DECODED_MAX, arena, &err, .builds_tree = root != NULL};
    if (!format->read(&input, &out))
        return arena_strdup(arena, err.message);
    if (root)
        *root = out.last;
    return g_strdelimit(arena_strdup(arena, json->str), "\"", '\'');
}

static char *patch_input(Arena *arena, const BodyFormat *format, BodyInput input,
                         const char *operations)
{
    Error err;
    JsonPatch *patch = NULL;
    BodyNode *root = NULL;
    const char *text = with_double_quotes(arena, arena_printf(arena, "[%s]", operations));
    assert_ok(json_patch_parse(arena, bytes_of_string(text), &patch, &err));
    input.patch = patch;
    const char *problem = format_read(arena, format, input, &root);
    if (!root)
        fail_msg("%s", problem);
    root = body_tree_patch(arena, root, patch, BODY_PATCHED_VALUES_MAX);
    g_autoptr(GString) out = g_string_new("");
    if (!format->write(&input, root, out, &err))
        return arena_strdup(arena, err.message);
    return bytes_to_hex(arena, bytes_of(out->str, out->len));
}

void assert_patched(Arena *arena, const BodyFormat *format, BodyInput input, const char *operations,
                    const char *expected)
{
    bool is_hex = strspn(expected, "0123456789abcdef ") == strlen(expected);
    assert_string_equal(patch_input(arena, format, input, operations),
                        is_hex ? bytes_to_hex(arena, from_hex(arena, expected)) : expected);
}
