/* letter/body/formats/msgpack_write.c: a patched tree as MessagePack. */
#include "letter/body/formats/formats.h"
#include "letter/body/formats/msgpack.h"
#include "letter/body/formats/rewriter.h"

static MsgpackItem first_item(Bytes bytes)
{
    return msgpack_take(&(WireReader){.rest = bytes});
}

static bool put_head(Rewriter *writer, MsgpackKind kind, uint64_t number)
{
    msgpack_put_head(writer->out, kind, number);
    return true;
}

static bool put_integer(Rewriter *writer, int64_t value)
{
    return put_head(writer, value < 0 ? MSGPACK_INT : MSGPACK_UINT, (uint64_t)value);
}

static bool put_data(Rewriter *writer, MsgpackKind kind, Bytes data)
{
    msgpack_put_head(writer->out, kind, data.len);
    wire_put(writer->out, data);
    return true;
}

static void put_extension_head(Rewriter *writer, int64_t type, size_t size)
{
    msgpack_put_head(writer->out, MSGPACK_EXT, size);
    wire_put_number(writer->out, 1, (uint64_t)type);
}

static bool write_timestamp(Rewriter *writer, const BodyNode *node)
{
    BodyTime time;
    if (!scalar_to_time(node->json, TIME_INSTANT, &time, writer->err))
        return false;
    uint64_t seconds = (uint64_t)time.seconds;
    uint64_t packed = (uint64_t)time.nanos << MSGPACK_SECONDS_BITS | seconds;
    size_t size = seconds >> MSGPACK_SECONDS_BITS ? 12 : packed > UINT32_MAX ? 8 : 4;
    put_extension_head(writer, MSGPACK_TIMESTAMP, size);
    if (size == 12)
        wire_put_number(writer->out, 4, time.nanos);
    wire_put_number(writer->out, MIN(size, 8), size == 12 ? seconds : packed);
    return true;
}

static bool write_extension(Rewriter *writer, const BodyNode *node)
{
    const BodyNode *type = body_node_member(node, BYTES("type"));
    const BodyNode *data = body_node_member(node, BYTES("data"));
    int64_t number = 0;
    Bytes bytes;
    if (node->count != 2 || !type || !data ||
        !scalar_to_int(type->json, INT8_MIN, INT8_MAX, &number, writer->err) ||
        !scalar_to_binary(writer->arena, data->json, &bytes, writer->err))
        return rewriter_refuse(writer, "is an extension, so it must have only a type from -128 to "
                                       "127 and data in base64");
    put_extension_head(writer, number, bytes.len);
    wire_put(writer->out, bytes);
    return true;
}

static bool write_real(Rewriter *writer, const BodyNode *node, MsgpackKind old)
{
    float narrow = 0;
    double wide = 0;
    if (old == MSGPACK_FLOAT && scalar_to_float(node->json, &narrow, writer->err))
        return put_head(writer, MSGPACK_FLOAT, bits_of_float(narrow));
    return scalar_to_double(node->json, &wide, writer->err) &&
           put_head(writer, MSGPACK_DOUBLE, bits_of_double(wide));
}

static bool write_number(Rewriter *writer, const BodyNode *node, MsgpackKind old)
{
    bool is_integer = node_is_integer(node);
    if (!is_integer && old != MSGPACK_UINT && old != MSGPACK_INT)
        return write_real(writer, node, old);
    int64_t value = 0;
    uint64_t large = 0;
    if (scalar_to_int(node->json, INT64_MIN, INT64_MAX, &value, writer->err))
        return put_integer(writer, value);
    if (scalar_to_uint(node->json, UINT64_MAX, &large, writer->err))
        return put_head(writer, MSGPACK_UINT, large);
    return is_integer ? rewriter_refuse(writer, "must be a whole number that fits in 64 bits")
                      : write_real(writer, node, old);
}

static bool write_string(Rewriter *writer, const BodyNode *node, MsgpackItem old)
{
    Bytes data;
    if (old.kind == MSGPACK_EXT)
        return write_timestamp(writer, node);
    if (old.kind == MSGPACK_BIN || (old.kind == MSGPACK_STR && !bytes_are_utf8(old.data)))
        return scalar_to_binary(writer->arena, node->json, &data, writer->err) &&
               put_data(writer, old.kind, data);
    return scalar_to_text(writer->arena, node->json, &data, writer->err) &&
           put_data(writer, MSGPACK_STR, data);
}

static bool write_name(Rewriter *writer, const BodyNode *object, Bytes name)
{
    MsgpackKind sample = first_item(node_sample_name(object)).kind;
    int64_t number = 0;
    if ((sample == MSGPACK_UINT || sample == MSGPACK_INT) && name_is_integer(name, &number))
        return put_integer(writer, number);
    if (!bytes_are_utf8(name))
        return rewriter_refuse(writer, "must have a name without half a surrogate pair");
    return put_data(writer, sample == MSGPACK_BIN ? MSGPACK_BIN : MSGPACK_STR, name);
}

static bool write_value(Rewriter *writer, const BodyNode *node)
{
    MsgpackKind replaced = first_item(node_replaced_bytes(node)).kind;
    if (node_is_real(node) && (replaced == MSGPACK_FLOAT || replaced == MSGPACK_DOUBLE))
        return write_real(writer, node, replaced);
    MsgpackItem old = first_item(node_model(node));
    switch (node_kind(node)) {
    case NODE_NULL:
        return put_head(writer, MSGPACK_NIL, 0);
    case NODE_BOOLEAN:
        return put_head(writer, MSGPACK_BOOL, bytes_is(node->json, "true"));
    case NODE_NUMBER:
        return write_number(writer, node, old.kind);
    case NODE_STRING:
        return write_string(writer, node, old);
    default:
        if (old.kind == MSGPACK_EXT)
            return write_extension(writer, node);
        put_head(writer, body_node_is_array(node) ? MSGPACK_ARRAY : MSGPACK_MAP, node->count);
        return rewrite_members(writer, node, write_name, write_value);
    }
}

static bool write_body(const BodyInput *input, const BodyNode *root, GString *out, Error *err)
{
    return rewrite_body(input, root, write_value, out, err);
}

const BodyFormat msgpack_format = {
    .name = "msgpack",
    .media_types = (const char *const[]){"*msgpack", "*messagepack", NULL},
    .read = msgpack_read,
    .write = write_body,
};
