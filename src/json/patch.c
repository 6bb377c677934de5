/* json/patch.c: reading a patch's operations, and running them on a copy of a body. */
#include "json/patch.h"

#include "base/text/nearest.h"
#include "json/compare.h"
#include "json/splice.h"

#include <string.h>

static const char *const verbs[] = {"add", "remove", "replace", "move", "copy", "test", NULL};

/* Without white space, so that how the patch was laid out and saved never reaches a body. */
static JsonValue compact(Arena *arena, JsonValue value)
{
    uint8_t *copy = arena_alloc(arena, value.len, 1);
    size_t used = 0;
    for (size_t at = 0, size = 1; at < value.len; at += size) {
        size = value.data[at] == '"' ? json_string_at(value, value.data + at).len : 1;
        if (!json_is_space(value.data[at])) {
            memcpy(copy + used, value.data + at, size);
            used += size;
        }
    }
    return bytes_of(copy, used);
}

static bool read_member(JsonValue object, const char *name, JsonValue *value, Error *err)
{
    JsonMember member = {0};
    size_t count = json_step_find(object, bytes_of_string(name), &member);
    *value = member.value;
    return count == 1 ||
           error_set(err, ERROR_INVALID, "\"%s\" is %s", name, count ? "repeated" : "missing");
}

static bool read_string(JsonValue object, const char *name, JsonValue *string, Error *err)
{
    return read_member(object, name, string, err) &&
           (string->data[0] == '"' ||
            error_set(err, ERROR_INVALID, "\"%s\" must be a string", name));
}

/* `shown` is the pointer in its quotes, cut to a length that suits a message. */
static bool read_pointer(Arena *arena, JsonValue object, const char *name, JsonPointer *pointer,
                         const char **shown, Error *err)
{
    enum {
        SHOWN_MAX = 120
    };
    JsonValue string;
    if (!read_string(object, name, &string, err))
        return false;
    *shown = bytes_to_text(arena, bytes_slice(string, 0, SHOWN_MAX));
    return json_pointer_parse(arena, json_text(arena, string), pointer, err) ||
           error_wrap(err, "\"%s\"", name);
}

static bool read_verb(Arena *arena, JsonValue object, PatchVerb *verb, Error *err)
{
    JsonValue string;
    if (!read_string(object, "op", &string, err))
        return false;
    for (*verb = 0; verbs[*verb]; ++*verb)
        if (json_string_is(string, bytes_of_string(verbs[*verb])))
            return true;
    return error_set(err, ERROR_INVALID, "unknown \"op\"; %s",
                     nearest_advice(arena, bytes_to_text(arena, json_text(arena, string)), verbs));
}

static bool starts_with(JsonPointer pointer, JsonPointer start)
{
    for (size_t i = 0; i < start.count; i++)
        if (i == pointer.count || !bytes_equal(pointer.steps[i], start.steps[i]))
            return false;
    return true;
}

static bool read_operation(Arena *arena, JsonValue object, size_t number, PatchOperation *out,
                           Error *err)
{
    const char *path = NULL;
    const char *from = NULL;
    if (object.data[0] != '{')
        return error_set(err, ERROR_INVALID, "expected an object with \"op\" and \"path\"");
    if (!read_verb(arena, object, &out->verb, err) ||
        !read_pointer(arena, object, "path", &out->path, &path, err))
        return false;
    if (out->verb == PATCH_MOVE || out->verb == PATCH_COPY) {
        if (!read_pointer(arena, object, "from", &out->from, &from, err))
            return false;
    } else if (out->verb != PATCH_REMOVE) {
        if (!read_member(object, "value", &out->value, err))
            return false;
        out->value = compact(arena, out->value);
    }
    if (out->verb == PATCH_REMOVE && out->path.count == 0)
        return error_set(err, ERROR_INVALID, "the whole body cannot be removed");
    if (out->verb == PATCH_MOVE && out->from.count < out->path.count &&
        starts_with(out->path, out->from))
        return error_set(err, ERROR_INVALID, "a value cannot be moved into itself");
    out->label = arena_printf(arena, "operation %zu (%s %s%s%s)", number, verbs[out->verb],
                              from ? from : "", from ? " to " : "", path);
    return true;
}

bool json_patch_parse(Arena *arena, Bytes text, JsonPatch **out, Error *err)
{
    if (text.len > PATCH_BYTES_MAX)
        return error_set(err, ERROR_TOO_LARGE, "the patch is larger than the limit of %d bytes",
                         PATCH_BYTES_MAX);
    JsonValue root;
    if (!json_scan_or_explain(text, &root, err))
        return false;
    if (root.data[0] != '[')
        return error_set(err, ERROR_INVALID,
                         "a patch is an array of operations, such as "
                         "[{\"op\": \"replace\", \"path\": \"/currency\", \"value\": \"EUR\"}]");
    JsonPatch *patch = ARENA_NEW(arena, JsonPatch, 1);
    for (JsonMember item = {0}; json_next_member(root, &item);) {
        if (patch->count == PATCH_OPERATIONS_MAX)
            return error_set(err, ERROR_TOO_LARGE,
                             "the patch has more than the limit of %d operations",
                             PATCH_OPERATIONS_MAX);
        PatchOperation operation = {0};
        if (!read_operation(arena, item.value, patch->count + 1, &operation, err))
            return error_wrap(err, "operation %zu at line %zu", patch->count + 1,
                              json_line_of(text, item.value.data));
        ARENA_APPEND(arena, patch->operations, patch->count, operation);
    }
    *out = patch;
    return true;
}

bool patch_moves_nothing(const PatchOperation *operation)
{
    return operation->verb == PATCH_MOVE && starts_with(operation->path, operation->from);
}

static SpliceOutcome move_or_copy(JsonDraft *draft, const PatchOperation *operation)
{
    JsonValue found;
    SpliceOutcome outcome = json_splice_find(draft, operation->from, &found);
    if (outcome != SPLICE_OK || patch_moves_nothing(operation))
        return outcome;
    g_autofree void *value = g_memdup2(found.data, found.len);
    if (operation->verb == PATCH_MOVE)
        json_splice_remove(draft, operation->from);
    return json_splice_add(draft, operation->path, bytes_of(value, found.len));
}

static SpliceOutcome run(JsonDraft *draft, const PatchOperation *operation, bool *differs)
{
    switch (operation->verb) {
    case PATCH_ADD:
        return json_splice_add(draft, operation->path, operation->value);
    case PATCH_REMOVE:
        return json_splice_remove(draft, operation->path);
    case PATCH_REPLACE:
        return json_splice_replace(draft, operation->path, operation->value);
    case PATCH_MOVE:
    case PATCH_COPY:
        return move_or_copy(draft, operation);
    case PATCH_TEST:
        break;
    }
    JsonValue found;
    SpliceOutcome outcome = json_splice_find(draft, operation->path, &found);
    *differs = outcome == SPLICE_OK && !json_same(found, operation->value);
    return outcome;
}

/* NULL when the operation succeeded. */
static const char *try_operation(JsonDraft *draft, const PatchOperation *operation, size_t size_max,
                                 PatchOutcome *failure)
{
    bool differs = false;
    SpliceOutcome outcome = run(draft, operation, &differs);
    *failure = operation->verb == PATCH_TEST && outcome != SPLICE_AMBIGUOUS ? PATCH_TEST_FAILED
                                                                            : PATCH_NOT_APPLICABLE;
    if (outcome == SPLICE_AMBIGUOUS)
        return "the body repeats a name on the path";
    if (outcome == SPLICE_MISSING)
        return "the body has no such path";
    if (draft->text->len > size_max)
        return "the body grows by more than the limit of 16 MiB";
    return differs ? "the body has another value" : NULL;
}

PatchResult json_patch_apply(Arena *arena, const JsonPatch *patch, Bytes body)
{
    JsonValue root;
    Error err;
    if (!json_scan_or_explain(body, &root, &err))
        return (PatchResult){PATCH_NOT_JSON, body, arena_strdup(arena, err.message)};
    g_autoptr(GString) text = g_string_new_len((const char *)body.data, (gssize)body.len);
    size_t before = (size_t)(root.data - body.data);
    JsonDraft draft = {text, before, body.len - before - root.len};
    for (size_t i = 0; i < patch->count; i++) {
        const PatchOperation *operation = &patch->operations[i];
        PatchOutcome failure;
        const char *problem =
            try_operation(&draft, operation, body.len + PATCH_GROWTH_BYTES_MAX, &failure);
        if (problem)
            return (PatchResult){failure, body,
                                 arena_printf(arena, "%s: %s", operation->label, problem)};
    }
    Bytes patched = bytes_of(text->str, text->len);
    if (bytes_equal(patched, body))
        return (PatchResult){PATCH_UNCHANGED, body, ""};
    if (!json_scan_or_explain(patched, &root, &err))
        return (PatchResult){PATCH_NOT_APPLICABLE, body,
                             arena_printf(arena, "after the patch: %s", err.message)};
    return (PatchResult){PATCH_CHANGED, bytes_copy(arena, patched), ""};
}
