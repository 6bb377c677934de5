/* letter/body/patch.c: the patch is tried on the fields as JSON, which settles whether it applies.
 * Only then is it repeated on a tree, which the format writes. */
#include "letter/body/patch.h"

enum {
    /* A tree can take a hundred times the size of its JSON. */
    SMALL_FIELDS_BYTES = 64 << 10
};

static bool read_back(const BodyFormat *format, BodyInput input, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GString) json = g_string_new(NULL);
    BodyWriter writer = {json, BODY_BYTES_DECODED_MAX, arena, .err = err};
    return format->read(&input, &writer) || error_wrap(err, "after the patch");
}

static bool write_format(const DecodedBody *body, const JsonPatch *patch, GString *out, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GString) json = g_string_new(NULL);
    g_autoptr(GString) written = g_string_new(NULL);
    BodyWriter writer = {json, BODY_BYTES_DECODED_MAX, arena, err, .builds_tree = true};
    if (!body->format->read(&body->input, &writer))
        return false;
    const BodyNode *root = body_tree_patch(arena, writer.last, patch, BODY_PATCHED_VALUES_MAX);
    if (!root)
        return error_set(err, ERROR_TOO_LARGE, "the patch makes more than the limit of %d values",
                         BODY_PATCHED_VALUES_MAX);
    if (!body->format->write(&body->input, root, written, err))
        return false;
    g_string_append_len(out, written->str, (gssize)written->len);
    BodyInput patched = body->input;
    patched.bytes = bytes_of(written->str, written->len);
    return read_back(body->format, patched, err);
}

static bool encode(Arena *arena, const DecodedBody *body, Bytes content, Bytes *out, Error *err)
{
    g_autofree char *converted = NULL;
    if (body->charset) {
        converted = g_convert((const char *)content.data, (gssize)content.len, body->charset,
                              "UTF-8", NULL, &content.len, NULL);
        content.data = (uint8_t *)converted;
        if (!converted)
            return error_set(err, ERROR_INVALID, "the body's character set cannot hold the patch");
    }
    g_autoptr(Arena) scratch = arena_new();
    for (size_t i = body->compression_count; i-- > 0;)
        content = compression_redo(scratch, body->compressions[i], content);
    *out = bytes_copy(arena, content);
    return true;
}

static PatchResult refusal(Arena *arena, PatchOutcome outcome, Bytes body, const char *reason)
{
    return (PatchResult){outcome, body, arena_strdup(arena, reason)};
}

PatchResult body_patch(Arena *arena, const JsonPatch *patch, BodyView *view)
{
    Bytes original = message_body(view->letter->message);
    const DecodedBody *body = body_view_decode(view);
    g_autoptr(Arena) scratch = arena_new();
    if (body->problem)
        return refusal(arena, PATCH_NOT_JSON, original,
                       arena_printf(scratch, "the body was not decoded: %s", body->problem));
    PatchResult json =
        json_patch_apply(scratch, patch, body->format ? body->fields : body->input.bytes);
    if (json.outcome != PATCH_CHANGED)
        return refusal(arena, json.outcome, original, json.reason);

    size_t framing = body->content.len - body->input.bytes.len;
    g_autoptr(GString) content =
        g_string_new_len((const char *)body->content.data, (gssize)framing);
    if (!body->format)
        g_string_append_len(content, (const char *)json.body.data, (gssize)json.body.len);
    else if (json.body.len + body->fields.len > SMALL_FIELDS_BYTES)
        body_view_take_turn(view);
    Error err;
    if (body->format && !write_format(body, patch, content, &err))
        return refusal(arena, PATCH_NOT_APPLICABLE, original, err.message);
    PatchResult result = {PATCH_CHANGED, bytes_of(content->str, content->len), ""};
    if (bytes_equal(result.body, body->content))
        return (PatchResult){PATCH_UNCHANGED, original, ""};
    return encode(arena, body, result.body, &result.body, &err)
               ? result
               : refusal(arena, PATCH_NOT_APPLICABLE, original, err.message);
}
