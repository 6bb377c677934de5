/* letter/body/pulsar/pair.c: each half follows its size in four bytes, which is -1 for null. */
#include "letter/body/pulsar/pair.h"

#include "json/encode.h"

#include <string.h>

static const char *const names[] = {"key", "value"};

bool pulsar_pair_split(Bytes bytes, PulsarHalf halves[2])
{
    for (size_t i = 0; i < 2; i++) {
        uint32_t size = 0;
        if (bytes.len < sizeof size)
            return false;
        memcpy(&size, bytes.data, sizeof size);
        halves[i].is_null = size == UINT32_MAX;
        size_t end = sizeof size + (halves[i].is_null ? 0 : (size_t)GUINT32_FROM_BE(size));
        if (end > bytes.len)
            return false;
        halves[i].bytes = bytes_slice(bytes, sizeof size, end);
        bytes = bytes_slice(bytes, end, bytes.len);
    }
    return bytes.len == 0;
}

static bool put_json(BodyWriter *out, JsonValue value)
{
    JsonType type = json_type_of(value);
    if (type != JSON_TYPE_OBJECT && type != JSON_TYPE_ARRAY)
        return body_put_json(out, value);
    bool is_object = type == JSON_TYPE_OBJECT;
    if (!(is_object ? body_open_object(out) : body_open_array(out)))
        return false;
    for (JsonMember member = {0}; json_next_member(value, &member);)
        if ((is_object && !body_put_name(out, json_text(out->arena, member.name))) ||
            !put_json(out, member.value))
            return false;
    return is_object ? body_close_object(out) : body_close_array(out);
}

static BodyInput input_of(const Schema *schema, PulsarHalf half)
{
    return (BodyInput){half.bytes, .schema = schema->compiled, .message = schema->message};
}

static bool is_document(Bytes bytes, JsonValue *value)
{
    return json_scan(bytes, value) &&
           (json_type_of(*value) == JSON_TYPE_OBJECT || json_type_of(*value) == JSON_TYPE_ARRAY);
}

static bool read_half(const Schema *schema, PulsarHalf half, BodyWriter *out)
{
    BodyInput input = input_of(schema, half);
    JsonValue value;
    if (half.is_null)
        return body_put_json(out, BYTES("null"));
    if (schema->format)
        return schema->format->read(&input, out);
    if (is_document(half.bytes, &value))
        return put_json(out, value);
    return bytes_are_text(half.bytes) ? body_put_text(out, half.bytes)
                                      : body_put_binary(out, half.bytes);
}

static bool read_pair(const BodyInput *input, BodyWriter *out)
{
    const Schema *schemas = input->schema;
    PulsarHalf halves[2];
    if (!pulsar_pair_split(input->bytes, halves))
        return error_set(out->err, ERROR_INVALID, "it is not a key and a value with their sizes");
    if (!body_open_object(out))
        return false;
    for (size_t i = 0; i < 2; i++)
        if (!body_put_name(out, bytes_of_string(names[i])) ||
            !read_half(&schemas[i], halves[i], out))
            return error_wrap(out->err, "its %s", names[i]);
    return body_close_object(out);
}

static void append_json(GString *out, const BodyNode *node)
{
    bool is_object = body_node_is_object(node);
    if (!is_object && !body_node_is_array(node)) {
        g_string_append_len(out, (const char *)node->json.data, (gssize)node->json.len);
        return;
    }
    g_string_append_c(out, is_object ? '{' : '[');
    for (size_t i = 0; i < node->count; i++) {
        g_string_append(out, i > 0 ? "," : "");
        if (is_object) {
            json_append_string(out, node->members[i]->name);
            g_string_append_c(out, ':');
        }
        append_json(out, node->members[i]);
    }
    g_string_append_c(out, is_object ? '}' : ']');
}

static bool write_half(const Schema *schema, PulsarHalf half, const BodyNode *node, GString *out,
                       Error *err)
{
    BodyInput input = input_of(schema, half);
    g_autoptr(GString) bytes = g_string_new(NULL);
    bool is_replaced = node->is_new || node->is_moved;
    JsonValue value;
    if (!is_replaced && !node->is_changed)
        g_string_append_len(bytes, (const char *)half.bytes.data, (gssize)half.bytes.len);
    else if (half.is_null || (!schema->format && !is_document(half.bytes, &value)))
        return error_set(err, ERROR_INVALID, "it has no fields to patch: use a fixer");
    else if (!schema->format)
        append_json(bytes, node);
    else if (!schema->format->write(&input, node, bytes, err))
        return false;
    uint32_t size = half.is_null ? UINT32_MAX : GUINT32_TO_BE((uint32_t)bytes->len);
    g_string_append_len(out, (const char *)&size, sizeof size);
    g_string_append_len(out, bytes->str, (gssize)bytes->len);
    return true;
}

static bool write_pair(const BodyInput *input, const BodyNode *root, GString *out, Error *err)
{
    const Schema *schemas = input->schema;
    PulsarHalf halves[2];
    bool is_pair = pulsar_pair_split(input->bytes, halves) && body_node_is_object(root) &&
                   root->count == G_N_ELEMENTS(names);
    for (size_t i = 0; i < 2; i++) {
        const BodyNode *node = is_pair ? body_node_member(root, bytes_of_string(names[i])) : NULL;
        if (!node)
            return error_set(err, ERROR_INVALID, "the body must keep its key and its value");
        if (!write_half(&schemas[i], halves[i], node, out, err))
            return error_wrap(err, "its %s", names[i]);
    }
    return true;
}

const BodyFormat pulsar_pair_format = {
    .name = "pulsar-key-value",
    .read = read_pair,
    .write = write_pair,
};
