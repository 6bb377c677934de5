/* letter/body/patch.c: the patch is tried on the fields as JSON, which settles whether it applies.
 * Only then is it repeated on a tree, which the format writes. */
#include "letter/body/patch.h"

#include "letter/body/declared.h"

enum {
    /* A tree can take a hundred times the size of its JSON. */
    SMALL_FIELDS_BYTES = 64 << 10
};

static bool read_fields(const BodyFormat *format, BodyInput input, GString *json, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    BodyWriter writer = {json, BODY_BYTES_DECODED_MAX, arena, .err = err};
    return format->read(&input, &writer);
}

/* Where the shape of the fields depends on the patch, they are read again for it. */
static PatchResult try_on_fields(Arena *arena, const DecodedBody *body, const JsonPatch *patch)
{
    if (!body->format || !body->format->find)
        return json_patch_apply(arena, patch, body->format ? body->fields : body->input.bytes);
    g_autoptr(GString) json = g_string_new(NULL);
    BodyInput input = body->input;
    input.patch = patch;
    Error err;
    if (!read_fields(body->format, input, json, &err))
        return (PatchResult){PATCH_NOT_APPLICABLE, .reason = arena_strdup(arena, err.message)};
    return json_patch_apply(arena, patch, bytes_copy(arena, bytes_of(json->str, json->len)));
}

static bool write_format(const DecodedBody *body, const JsonPatch *patch, GString *out, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GString) json = g_string_new(NULL);
    g_autoptr(GString) written = g_string_new(NULL);
    BodyWriter writer = {json, BODY_BYTES_DECODED_MAX, arena, err, .builds_tree = true};
    BodyInput input = body->input;
    input.patch = patch;
    if (!body->format->read(&input, &writer))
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
    return read_fields(body->format, patched, g_string_truncate(json, 0), err) ||
           error_wrap(err, "after the patch");
}

/* JSON in ASCII needed no converting, but what a patch adds to it may. */
static const char *charset_of(Arena *arena, const BodyView *view)
{
    const DecodedBody *body = &view->decoded;
    if (body->charset || body->format)
        return body->charset;
    const char *declared = body_declared(arena, view->letter->message).charset;
    size_t size = 0;
    g_autofree char *same =
        declared ? g_convert((const char *)body->content.data, (gssize)body->content.len, "UTF-8",
                             declared, NULL, &size, NULL)
                 : NULL;
    return same && bytes_equal(bytes_of(same, size), body->content) ? declared : NULL;
}

static bool encode(Arena *arena, const BodyView *view, Bytes content, Bytes *out, Error *err)
{
    const DecodedBody *body = &view->decoded;
    const char *charset = charset_of(arena, view);
    g_autofree char *converted = NULL;
    if (charset) {
        Bytes plain = content;
        converted = g_convert((const char *)plain.data, (gssize)plain.len, charset, "UTF-8", NULL,
                              &content.len, NULL);
        content.data = (uint8_t *)converted;
        /* Other bytes that pass for UTF-8, as UTF-7's do, would be read as another text. */
        if (!converted || (bytes_are_text(content) && !bytes_equal(content, plain)))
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
    PatchResult json = try_on_fields(scratch, body, patch);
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
    return encode(arena, view, result.body, &result.body, &err)
               ? result
               : refusal(arena, PATCH_NOT_APPLICABLE, original, err.message);
}
