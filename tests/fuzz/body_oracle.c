/* fuzz/body_oracle.c: reads, patches, writes, and reads again. */
#include "fuzz/body_oracle.h"

#include "fuzz/oracle.h"
#include "json/compare.h"

enum {
    FIELDS_BYTES_MAX = 1 << 16,
    VALUES_MAX = 10000
};

typedef struct {
    Arena *arena;
    const BodyFormat *format;
    BodyInput input;
    JsonValue fields;
    BodyNode *root;
} Body;

Bytes input_unescape(Arena *arena, Bytes text)
{
    g_autoptr(GBytes) bytes =
        g_uri_unescape_bytes((char *)bytes_copy(arena, text).data, (gssize)text.len, NULL, NULL);
    return bytes
               ? bytes_copy(arena, bytes_of(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)))
               : text;
}

static bool read_body(Body *body, Error *err)
{
    g_autoptr(GString) json = g_string_new("");
    BodyWriter out = {json, FIELDS_BYTES_MAX, body->arena, err, .builds_tree = true};
    if (!body->format->read(&body->input, &out)) {
        check_error(err);
        return false;
    }
    g_assert(json_scan(bytes_copy(body->arena, bytes_of(json->str, json->len)), &body->fields));
    body->root = out.last;
    return true;
}

static bool write_body(Body *body)
{
    g_autoptr(GString) out = g_string_new("");
    Error err;
    if (!body->format->write(&body->input, body->root, out, &err)) {
        check_error(&err);
        return false;
    }
    body->input.bytes = bytes_copy(body->arena, bytes_of(out->str, out->len));
    return true;
}

/* False when the patch is refused, or its result is past a limit. */
static bool patch_body(Body *body, const JsonPatch *patch)
{
    Error err;
    body->input.patch = patch;
    bool is_read = read_body(body, &err);
    body->input.patch = NULL;
    if (!is_read || json_patch_apply(body->arena, patch, body->fields).outcome > PATCH_UNCHANGED)
        return false;
    body->root = body_tree_patch(body->arena, body->root, patch, VALUES_MAX);
    if (!body->root || !write_body(body))
        return false;
    is_read = read_body(body, &err);
    CHECK_OK(is_read || err.code == ERROR_TOO_LARGE);
    return is_read;
}

static void check_untouched(Body body)
{
    Bytes original = body.input.bytes;
    g_assert(write_body(&body));
    /* An Avro container's blocks are compressed anew, and its empty ones are left out. */
    g_assert(bytes_equal(body.input.bytes, original) ||
             (body.format->compile && body.format->has_magic && body.format->has_magic(original)));
}

static void check_respelt(Body body)
{
    JsonValue before = body.fields;
    PatchOperation operation = {PATCH_REPLACE, .value = before, .label = ""};
    if (patch_body(&body, &(JsonPatch){&operation, 1}))
        g_assert(json_same(before, body.fields));
}

void check_body(Arena *arena, const BodyFormat *format, BodyInput input, Bytes patch)
{
    Body body = {arena, format, input, .root = NULL};
    JsonPatch *parsed = NULL;
    Error err;
    if (!read_body(&body, &err))
        return;
    check_untouched(body);
    check_respelt(body);
    if (json_patch_parse(arena, patch, &parsed, &err))
        patch_body(&body, parsed);
}
