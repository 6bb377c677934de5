/* fuzz/avro_fuzz.c: a schema on the first line, a JSON patch on the second, and then a body, in
 * which %NN stands for a byte. Whatever is written must be read again. */
#include "fuzz/input.h"
#include "fuzz/oracle.h"
#include "letter/body/avro/avro.h"
#include "json/compare.h"

typedef struct {
    JsonValue json;
    BodyNode *root;
} Reading;

static bool read_body(Arena *arena, BodyInput input, Reading *reading, Error *err)
{
    g_autoptr(GString) json = g_string_new("");
    BodyWriter out = {json, 1 << 16, arena, err, .builds_tree = true};
    if (!avro_format.read(&input, &out)) {
        check_error(err);
        return false;
    }
    g_assert(json_scan(bytes_copy(arena, bytes_of(json->str, json->len)), &reading->json));
    reading->root = out.last;
    return true;
}

static bool write_body(Arena *arena, BodyInput *input, const BodyNode *root)
{
    g_autoptr(GString) out = g_string_new("");
    Error err;
    if (!avro_format.write(input, root, out, &err)) {
        check_error(&err);
        return false;
    }
    input->bytes = bytes_copy(arena, bytes_of(out->str, out->len));
    return true;
}

/* False when the patch is refused, or its result is past a limit. */
static bool patch_body(Arena *arena, BodyInput input, const JsonPatch *patch, Reading *after)
{
    Error err;
    Reading before;
    CHECK_OK(read_body(arena, input, &before, &err));
    if (json_patch_apply(arena, patch, before.json).outcome > PATCH_UNCHANGED)
        return false;
    const BodyNode *root = body_tree_patch(arena, before.root, patch, 10000);
    if (!root || !write_body(arena, &input, root))
        return false;
    bool is_read = read_body(arena, input, after, &err);
    CHECK_OK(is_read || err.code == ERROR_TOO_LARGE);
    return is_read;
}

static void check_untouched(Arena *arena, BodyInput input, const Reading *reading)
{
    Bytes original = input.bytes;
    g_assert(write_body(arena, &input, reading->root));
    /* A container's blocks are compressed anew, and its empty ones are left out. */
    g_assert(bytes_equal(input.bytes, original) || avro_format.has_magic(original));
}

/* A patch that spells out each value again changes none. */
static void check_respelt(Arena *arena, BodyInput input, const Reading *reading)
{
    PatchOperation operation = {PATCH_REPLACE, .value = reading->json, .label = ""};
    Reading after;
    if (patch_body(arena, input, &(JsonPatch){&operation, 1}, &after))
        g_assert(json_same(reading->json, after.json));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Arena) arena = arena_new();
    Bytes rest = bytes_of(data, size);
    SchemaFile file = {.name = "", .text = input_take_line(&rest)};
    BodySchema schema = {.n_files = 1, .files = &(SchemaFile *){&file}};
    Bytes patch_text = input_take_line(&rest);
    g_autoptr(GBytes) body =
        g_uri_unescape_bytes((char *)bytes_copy(arena, rest).data, (gssize)rest.len, NULL, NULL);
    BodyInput input = {
        .bytes = body ? bytes_of(g_bytes_get_data(body, NULL), g_bytes_get_size(body)) : rest};

    Error err;
    Reading reading;
    JsonPatch *patch = NULL;
    if (!avro_format.compile(arena, &schema, &input.schema, &err))
        check_error(&err);
    if (!read_body(arena, input, &reading, &err))
        return 0;
    check_untouched(arena, input, &reading);
    check_respelt(arena, input, &reading);
    if (json_patch_parse(arena, patch_text, &patch, &err))
        patch_body(arena, input, patch, &reading);
    return 0;
}
