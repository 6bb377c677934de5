/* letter/body/formats/jms_map.c: a MapMessage in ActiveMQ's encoding, as an object. A consumer's
 * getInt() fails on a long, so a number that replaces another must fit its Java type. */
#include "letter/body/formats/formats.h"
#include "letter/body/formats/reader.h"
#include "letter/body/formats/rewriter.h"
#include "letter/jms/java_text.h"
#include "letter/jms/primitives.h"

static bool put_java_text(BodyWriter *out, Bytes modified, bool (*put)(BodyWriter *, Bytes))
{
    if (bytes_are_utf8(modified))
        return put(out, modified);
    g_autoptr(Arena) arena = arena_new();
    return put(out, java_text_decode(arena, modified));
}

static bool put_scalar(BodyWriter *out, const Header *value)
{
    char character[6];
    switch (value->value_case) {
    case HEADER__VALUE_BOOLEAN:
        return body_put_bool(out, value->boolean);
    case HEADER__VALUE_INT8:
    case HEADER__VALUE_INT16:
    case HEADER__VALUE_INT32:
        return body_put_int(out, value->int32);
    case HEADER__VALUE_INT64:
        return body_put_int(out, value->int64);
    case HEADER__VALUE_FLOAT_BITS:
        return body_put_float(out, float_of_bits(value->float_bits));
    case HEADER__VALUE_DOUBLE_BITS:
        return body_put_double(out, double_of_bits(value->double_bits));
    case HEADER__VALUE_CHARACTER:
        return body_put_text(
            out, bytes_of(character, (size_t)g_unichar_to_utf8(value->character, character)));
    case HEADER__VALUE_TEXT:
        return put_java_text(out, value->text, body_put_text);
    case HEADER__VALUE_BYTES:
        return body_put_binary(out, value->bytes);
    default:
        return body_put_json(out, BYTES("null"));
    }
}

static ReadValue read_value;

static bool read_members(ValueReader *reader, uint64_t count, bool is_map)
{
    BodyWriter *out = reader->out;
    bool is_read = is_map ? body_open_object(out) : body_open_array(out);
    for (; is_read && count > 0; count--) {
        WireReader start = reader->in;
        is_read = (!is_map || put_java_text(out, wire_read_sized(&reader->in, 2), body_put_name)) &&
                  read_value(reader, wire_read_since(&reader->in, start));
    }
    return is_read && (is_map ? body_close_object(out) : body_close_array(out));
}

static bool read_value(ValueReader *reader, Bytes name)
{
    WireReader start = reader->in;
    Header value = HEADER__INIT;
    uint64_t count = primitive_read(&reader->in, &value);
    if (reader->in.failed)
        return error_set(reader->out->err, ERROR_INVALID, "it is damaged or cut short");
    bool is_read = value.value_case == HEADER__VALUE_CONTAINER
                       ? read_members(reader, count, value.container == CONTAINER__CONTAINER_TABLE)
                       : put_scalar(reader->out, &value);
    return is_read && reader_note_source(reader, start, name);
}

/* Unlike a map inside it, the body has no tag. So it notes no source, and is never copied whole. */
static bool read_root(ValueReader *reader, Bytes name G_GNUC_UNUSED)
{
    uint64_t count = primitives_read_count(&reader->in);
    return reader->in.failed ? reader_refuse(reader, "no count")
                             : read_members(reader, count, true);
}

static bool read_body(const BodyInput *input, BodyWriter *out)
{
    return reader_read_body(input, out, read_root);
}

static Header__ValueCase type_of(Bytes bytes)
{
    Header value = HEADER__INIT;
    if (bytes.len > 0)
        primitive_read(&(WireReader){.rest = bytes}, &value);
    return value.value_case;
}

/* getLong() reads an int too, so a new number is an int where it can be. */
static Header__ValueCase choose_type(const BodyNode *node)
{
    Header__ValueCase replaced = type_of(node_replaced_bytes(node));
    if (replaced == HEADER__VALUE_FLOAT_BITS || replaced == HEADER__VALUE_DOUBLE_BITS) {
        if (node_is_real(node))
            return replaced;
    } else if (node_model(node).len > 0) {
        return type_of(node_model(node));
    }
    int64_t small = 0;
    Error ignored;
    switch (node_kind(node)) {
    case NODE_NULL:
        return HEADER__VALUE__NOT_SET;
    case NODE_BOOLEAN:
        return HEADER__VALUE_BOOLEAN;
    case NODE_STRING:
        return HEADER__VALUE_TEXT;
    case NODE_NUMBER:
        return !node_is_integer(node) ? HEADER__VALUE_DOUBLE_BITS
               : scalar_to_int(node->json, INT32_MIN, INT32_MAX, &small, &ignored)
                   ? HEADER__VALUE_INT32
                   : HEADER__VALUE_INT64;
    default:
        return HEADER__VALUE_CONTAINER;
    }
}

static bool to_integer(Rewriter *writer, JsonValue json, int64_t max, Header *value)
{
    int64_t number = 0;
    if (!scalar_to_int(json, -max - 1, max, &number, writer->err))
        return false;
    if (max == INT64_MAX)
        value->int64 = number;
    else
        value->int32 = (int32_t)number;
    return true;
}

static bool to_character(Rewriter *writer, JsonValue json, Header *value)
{
    Bytes text;
    if (!scalar_to_text(writer->arena, json, &text, writer->err))
        return false;
    /* What takes four bytes is two of Java's characters. */
    if (text.len == 0 || text.len > 3 || text.len != (size_t)g_utf8_skip[text.data[0]])
        return rewriter_refuse(writer, "must be one character that a Java char holds");
    value->character = g_utf8_get_char((const char *)text.data);
    return true;
}

static bool to_java_text(Rewriter *writer, JsonValue json, Header *value)
{
    Bytes text;
    if (!scalar_to_text(writer->arena, json, &text, writer->err))
        return false;
    g_autoptr(GString) modified = g_string_new(NULL);
    java_text_append(modified, text);
    value->text = bytes_copy(writer->arena, bytes_of(modified->str, modified->len));
    return true;
}

static bool to_real(Rewriter *writer, JsonValue json, Header *value)
{
    float narrow = 0;
    double wide = 0;
    bool is_float = value->value_case == HEADER__VALUE_FLOAT_BITS;
    if (is_float ? !scalar_to_float(json, &narrow, writer->err)
                 : !scalar_to_double(json, &wide, writer->err))
        return false;
    if (is_float)
        value->float_bits = bits_of_float(narrow);
    else
        value->double_bits = bits_of_double(wide);
    return true;
}

/* `value` has its type already. */
static bool convert(Rewriter *writer, JsonValue json, Header *value)
{
    switch (value->value_case) {
    case HEADER__VALUE_BOOLEAN:
        value->boolean = bytes_is(json, "true");
        return true;
    case HEADER__VALUE_INT8:
        return to_integer(writer, json, INT8_MAX, value);
    case HEADER__VALUE_INT16:
        return to_integer(writer, json, INT16_MAX, value);
    case HEADER__VALUE_INT32:
        return to_integer(writer, json, INT32_MAX, value);
    case HEADER__VALUE_INT64:
        return to_integer(writer, json, INT64_MAX, value);
    case HEADER__VALUE_FLOAT_BITS:
    case HEADER__VALUE_DOUBLE_BITS:
        return to_real(writer, json, value);
    case HEADER__VALUE_CHARACTER:
        return to_character(writer, json, value);
    case HEADER__VALUE_TEXT:
        return to_java_text(writer, json, value);
    case HEADER__VALUE_BYTES:
        return scalar_to_binary(writer->arena, json, &value->bytes, writer->err);
    case HEADER__VALUE_CONTAINER:
        value->container =
            bytes_is(json, "{") ? CONTAINER__CONTAINER_TABLE : CONTAINER__CONTAINER_ARRAY;
        return true;
    default:
        return true;
    }
}

static bool write_name(Rewriter *writer, const BodyNode *object G_GNUC_UNUSED, Bytes name)
{
    if (name.len == 0 || !java_text_fits(name))
        return rewriter_refuse(writer, "must have a name of 1 to 65,535 bytes");
    java_text_put(writer->out, name);
    return true;
}

static bool write_value(Rewriter *writer, const BodyNode *node)
{
    Header value = HEADER__INIT;
    value.value_case = choose_type(node);
    if (!convert(writer, node->json, &value))
        return false;
    primitive_put(writer->out, &value);
    if (value.value_case == HEADER__VALUE_CONTAINER)
        wire_set_number(writer->out, writer->out->len - 4, 4, node->count);
    return rewrite_members(writer, node, write_name, write_value);
}

static bool write_body(const BodyInput *input, const BodyNode *root, GString *out, Error *err)
{
    if (!body_node_is_object(root))
        return error_set(err, ERROR_INVALID, "the body must be an object, since it is a JMS map");
    size_t tag_at = out->len;
    if (!rewrite_body(input, root, write_value, out, err))
        return false;
    g_string_erase(out, (gssize)tag_at, 1);
    return true;
}

const BodyFormat jms_map_format = {
    .name = "jms-map",
    .media_types = (const char *const[]){NULL},
    .read = read_body,
    .write = write_body,
};
