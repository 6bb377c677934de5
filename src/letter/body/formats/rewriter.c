/* letter/body/formats/rewriter.c: the walk over a patched tree, and the place for its errors. */
#include "letter/body/formats/rewriter.h"

#include <inttypes.h>

enum {
    /* So that the reason still fits in the error. */
    PLACE_BYTES_MAX = 200
};

bool rewrite_body(const BodyInput *input, const BodyNode *root, WriteValue *write, GString *out,
                  Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GString) place = g_string_new(NULL);
    g_autoptr(GString) written = g_string_new(NULL);
    Error reason;
    Rewriter writer = {input, written, arena, &reason, place};
    if (rewrite_value(&writer, root, write)) {
        wire_put(out, bytes_of(written->str, written->len));
        return true;
    }
    Bytes pointer = bytes_of(place->str, MIN(place->len, PLACE_BYTES_MAX));
    return error_set(err, reason.code, "%s %s",
                     pointer.len > 0 ? bytes_to_text(arena, pointer) : "the body", reason.message);
}

bool rewrite_value(Rewriter *writer, const BodyNode *node, WriteValue *write)
{
    if (node->is_changed || node->source.bytes.len == 0)
        return write(writer, node);
    wire_put(writer->out, node->source.bytes);
    return true;
}

static Bytes name_as_it_was(const BodyNode *member)
{
    const BodyNode *original = member->is_new || member->is_moved ? member->replaced : member;
    return original ? original->source.name : BYTES("");
}

bool rewrite_members(Rewriter *writer, const BodyNode *container, WriteName *write_name,
                     WriteValue *write)
{
    size_t outer = writer->place->len;
    for (size_t i = 0; i < container->count; i++) {
        const BodyNode *member = container->members[i];
        rewriter_enter(writer, container, i);
        if (body_node_is_object(container)) {
            Bytes name = name_as_it_was(member);
            wire_put(writer->out, name);
            if (name.len == 0 && !write_name(writer, container, member->name))
                return false;
        }
        if (!rewrite_value(writer, member, write))
            return false;
        g_string_truncate(writer->place, outer);
    }
    return true;
}

void rewriter_enter(Rewriter *writer, const BodyNode *container, size_t index)
{
    if (body_node_is_object(container))
        body_place_append(writer->place, container->members[index]->name);
    else
        g_string_append_printf(writer->place, "/%zu", index);
}

bool rewriter_refuse(const Rewriter *writer, const char *words)
{
    return error_set(writer->err, ERROR_INVALID, "%s", words);
}

NodeKind node_kind(const BodyNode *node)
{
    switch (node->json.data[0]) {
    case 'n':
        return NODE_NULL;
    case 't':
    case 'f':
        return NODE_BOOLEAN;
    case '"':
        return NODE_STRING;
    case '[':
        return NODE_ARRAY;
    case '{':
        return NODE_OBJECT;
    default:
        return NODE_NUMBER;
    }
}

bool node_is_integer(const BodyNode *node)
{
    for (size_t i = 0; i < node->json.len; i++)
        if (node->json.data[i] != '-' && !g_ascii_isdigit(node->json.data[i]))
            return false;
    return true;
}

bool node_is_real(const BodyNode *node)
{
    return node_kind(node) == NODE_NUMBER || bytes_is(node->json, "\"NaN\"") ||
           bytes_is(node->json, "\"Infinity\"") || bytes_is(node->json, "\"-Infinity\"");
}

static const BodyNode *model_of(const BodyNode *node)
{
    if (!node->is_new)
        return node;
    return node->replaced && node_kind(node->replaced) == node_kind(node) ? node->replaced : NULL;
}

Bytes node_model(const BodyNode *node)
{
    const BodyNode *model = model_of(node);
    return model ? model->source.bytes : BYTES("");
}

Bytes node_replaced_bytes(const BodyNode *node)
{
    return node->replaced ? node->replaced->source.bytes : BYTES("");
}

Bytes node_sample_name(const BodyNode *object)
{
    const BodyNode *model = model_of(object);
    return model && model->count > 0 ? name_as_it_was(model->members[0]) : BYTES("");
}

bool name_is_integer(Bytes name, int64_t *value)
{
    char text[sizeof "-9223372036854775808"];
    g_snprintf(text, sizeof text, "%.*s", BYTES_FORMAT(bytes_slice(name, 0, sizeof text)));
    *value = g_ascii_strtoll(text, NULL, 10);
    g_snprintf(text, sizeof text, "%" PRId64, *value);
    return bytes_is(name, text);
}
