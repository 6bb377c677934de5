/* fuzz/view_fuzz.c: a content type, a line feed, a content encoding, a line feed, and a body. */
#include "letter/body/patch.h"
#include "json/compare.h"

#include <string.h>

static Bytes take_line(Bytes *rest)
{
    const uint8_t *end = rest->len > 0 ? memchr(rest->data, '\n', rest->len) : NULL;
    Bytes line = bytes_slice(*rest, 0, end ? (size_t)(end - rest->data) : 0);
    *rest = bytes_slice(*rest, end ? line.len + 1 : 0, rest->len);
    return line;
}

/* What a patch adds can be read back, through the same compressions. */
static void check_patch(Arena *arena, BodyView *view)
{
    JsonPatch *patch = NULL;
    Error err;
    Bytes text = BYTES("[{\"op\":\"add\",\"path\":\"/added\",\"value\":\"new\"}]");
    g_assert(json_patch_parse(arena, text, &patch, &err));
    PatchResult result = body_patch(arena, patch, view);
    if (result.outcome != PATCH_CHANGED) {
        g_assert(bytes_equal(result.body, view->letter->message->body));
        return;
    }
    Message message = *view->letter->message;
    message.body = result.body;
    g_auto(BodyView) after = {.letter = letter_with_message(arena, view->letter, &message)};
    JsonValue found;
    g_assert(body_view_find(&after, patch->operations->path, &found) == TRUTH_YES);
    g_assert(json_same(found, patch->operations->value));
    g_assert(body_view_decode(&after)->compression_count == view->decoded.compression_count);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Arena) arena = arena_new();
    Bytes rest = bytes_of(data, size);
    Letter *letter = letter_new(arena);
    letter->message = PROTO_NEW(arena, message);
    letter->message->content_type = take_line(&rest);
    letter->message->content_encoding = take_line(&rest);
    message_set_body(letter->message, rest);

    g_auto(BodyView) view = {.letter = letter};
    const DecodedBody *body = body_view_decode(&view);
    JsonValue root;
    g_assert(body->fields.len == 0 || (!body->problem && json_scan(body->fields, &root)));
    g_assert(!body->problem || g_utf8_validate(body->problem, -1, NULL));
    check_patch(arena, &view);

    /* A scan that loads only bodies reads the same, or asks for more. */
    g_auto(BodyView) quick = {.letter = letter, .has_only_body = true};
    g_assert(bytes_equal(body_view_decode(&quick)->fields, body->fields) || quick.needs_more);
    return 0;
}
