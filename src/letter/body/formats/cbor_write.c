/* letter/body/formats/cbor_write.c: a patched tree as CBOR. A value keeps the tags of the one of
 * its kind that it replaces. */
#include "base/id.h"
#include "base/number.h"
#include "letter/body/formats/cbor.h"
#include "letter/body/formats/formats.h"
#include "letter/body/formats/rewriter.h"

#include <math.h>

#define NO_TAG UINT64_MAX

/* The type of a value that was read. */
typedef struct {
    Bytes tags;       /* All of them. */
    Bytes outer_tags; /* All but the last. */
    uint64_t tag;     /* The last, or NO_TAG. */
    CborHead head;
    WireReader content;
} Model;

static Model model_of(Bytes bytes)
{
    Model model = {.tag = NO_TAG, .content = {.rest = bytes}};
    while ((model.head = cbor_take_head(&model.content)).major == CBOR_TAG) {
        model.tag = model.head.argument;
        model.outer_tags = model.tags;
        model.tags = bytes_slice(bytes, 0, bytes.len - model.content.rest.len);
    }
    return model;
}

static bool put_first_byte(Rewriter *writer, CborMajor major, unsigned info)
{
    wire_put_number(writer->out, 1, major << 5 | info);
    return true;
}

static bool put_head(Rewriter *writer, CborMajor major, uint64_t argument)
{
    if (argument < CBOR_ONE_BYTE)
        return put_first_byte(writer, major, (unsigned)argument);
    unsigned doublings = 0;
    while (doublings < 3 && argument >> (8U << doublings) > 0)
        doublings++;
    put_first_byte(writer, major, CBOR_ONE_BYTE + doublings);
    wire_put_number(writer->out, 1U << doublings, argument);
    return true;
}

static bool put_integer(Rewriter *writer, int64_t value)
{
    return value < 0 ? put_head(writer, CBOR_NEGATIVE, ~(uint64_t)value)
                     : put_head(writer, CBOR_UNSIGNED, (uint64_t)value);
}

static bool put_string(Rewriter *writer, CborMajor major, Bytes data)
{
    put_head(writer, major, data.len);
    wire_put(writer->out, data);
    return true;
}

/* A width is no type in CBOR, so a float is kept only for a value that it holds exactly. */
static bool put_real(Rewriter *writer, double value, CborHead old)
{
    bool is_narrow = cbor_is_real(old) && old.info != CBOR_DOUBLE &&
                     (!isfinite(value) || (fabs(value) <= FLT_MAX && (float)value == value));
    put_first_byte(writer, CBOR_SIMPLE, is_narrow ? CBOR_FLOAT : CBOR_DOUBLE);
    wire_put_number(writer->out, is_narrow ? 4 : 8,
                    is_narrow ? bits_of_float((float)value) : bits_of_double(value));
    return true;
}

/* `integer` is in two's complement, and is overwritten. */
static bool put_any_integer(Rewriter *writer, Bytes integer, bool as_bignum)
{
    bool is_negative = integer.data[0] & 0x80;
    for (size_t i = 0; is_negative && i < integer.len; i++)
        integer.data[i] ^= 0xff;
    integer = bytes_slice(integer, integer.data[0] == 0, integer.len);
    if (as_bignum || integer.len > sizeof(uint64_t))
        return put_head(writer, CBOR_TAG, is_negative ? TAG_NEGATIVE_BIGNUM : TAG_BIGNUM) &&
               put_string(writer, CBOR_BYTES, integer);
    return put_head(writer, is_negative ? CBOR_NEGATIVE : CBOR_UNSIGNED,
                    wire_read_number(&(WireReader){.rest = integer}, integer.len));
}

/* What follows the tag. It has `scale` places, or more if the value needs them. */
static bool write_decimal(Rewriter *writer, const BodyNode *node, int64_t scale)
{
    ExactNumber number;
    if (number_parse(node->json, &number) && number.digits.len > 0) {
        int64_t digits = (int64_t)number.digits.len - bytes_contain(number.digits, BYTES("."));
        scale = MAX(scale, digits - number.exponent);
    }
    Bytes unscaled;
    return scalar_to_decimal(writer->arena, node->json, (int32_t)MIN(scale, INT32_MAX), 0,
                             &unscaled, writer->err) &&
           put_head(writer, CBOR_ARRAY, 2) && put_integer(writer, -scale) &&
           put_any_integer(writer, unscaled, false);
}

static bool write_number(Rewriter *writer, const BodyNode *node, Model old)
{
    bool was_bignum = old.tag == TAG_BIGNUM || old.tag == TAG_NEGATIVE_BIGNUM;
    wire_put(writer->out, was_bignum ? old.outer_tags : old.tags);
    int64_t exponent = 0;
    if (old.tag == TAG_DECIMAL && cbor_integer(cbor_take_head(&old.content), INT32_MAX, &exponent))
        return write_decimal(writer, node, -exponent);
    Bytes integer;
    if ((node_is_integer(node) || was_bignum || cbor_is_integer(old.head)) &&
        scalar_to_decimal(writer->arena, node->json, 0, 0, &integer, writer->err))
        return put_any_integer(writer, integer, was_bignum);
    double value = 0;
    if (scalar_to_double(node->json, &value, writer->err))
        return put_real(writer, value, old.head);
    return put_head(writer, CBOR_TAG, TAG_DECIMAL) && write_decimal(writer, node, 0);
}

static bool write_time(Rewriter *writer, const BodyNode *node, CborHead old)
{
    BodyTime time;
    BodyTime kept;
    if (!scalar_to_time(node->json, TIME_INSTANT, &time, writer->err))
        return false;
    if (time.nanos == 0 && !cbor_is_real(old))
        return put_integer(writer, time.seconds);
    double seconds = cbor_real_of_time(time);
    if (!cbor_time_of_real(seconds, &kept) || kept.nanos != time.nanos)
        return rewriter_refuse(writer, "must be a time that a double holds without rounding");
    return put_real(writer, seconds, old);
}

static bool write_uuid(Rewriter *writer, const BodyNode *node)
{
    Id id;
    if (!id_parse(bytes_to_text(writer->arena, json_text(writer->arena, node->json)), &id,
                  writer->err))
        return rewriter_refuse(writer, "must be a UUID");
    return put_string(writer, CBOR_BYTES, bytes_of(id.bytes, sizeof id.bytes));
}

static bool write_string(Rewriter *writer, const BodyNode *node, Model old)
{
    Error *err = writer->err;
    BodyTime time;
    Bytes data;
    if (old.tag == TAG_TIME)
        return write_time(writer, node, old.head);
    if (old.tag == TAG_UUID)
        return write_uuid(writer, node);
    if (old.tag == TAG_DAYS)
        return scalar_to_time(node->json, TIME_DATE, &time, err) &&
               put_integer(writer, time.seconds / DAY_S);
    if (old.head.major == CBOR_BYTES)
        return scalar_to_binary(writer->arena, node->json, &data, err) &&
               put_string(writer, CBOR_BYTES, data);
    if ((old.tag == TAG_TIME_TEXT && !scalar_to_time(node->json, TIME_INSTANT, &time, err)) ||
        (old.tag == TAG_DATE_TEXT && !scalar_to_time(node->json, TIME_DATE, &time, err)))
        return false;
    return scalar_to_text(writer->arena, node->json, &data, err) &&
           put_string(writer, CBOR_TEXT, data);
}

static bool write_name(Rewriter *writer, const BodyNode *object, Bytes name)
{
    CborHead sample = cbor_take_head(&(WireReader){.rest = node_sample_name(object)});
    int64_t number = 0;
    if (cbor_is_integer(sample) && name_is_integer(name, &number))
        return put_integer(writer, number);
    if (!bytes_are_utf8(name))
        return rewriter_refuse(writer, "must have a name without half a surrogate pair");
    return put_string(writer, sample.major == CBOR_BYTES ? CBOR_BYTES : CBOR_TEXT, name);
}

static WriteValue write_value;

static bool write_container(Rewriter *writer, const BodyNode *node, CborHead old)
{
    CborMajor major = body_node_is_array(node) ? CBOR_ARRAY : CBOR_MAP;
    if (old.info != CBOR_INDEFINITE)
        return put_head(writer, major, node->count) &&
               rewrite_members(writer, node, write_name, write_value);
    return put_first_byte(writer, major, CBOR_INDEFINITE) &&
           rewrite_members(writer, node, write_name, write_value) &&
           put_first_byte(writer, CBOR_SIMPLE, CBOR_INDEFINITE);
}

static bool write_value(Rewriter *writer, const BodyNode *node)
{
    Model replaced = model_of(node_replaced_bytes(node));
    double value = 0;
    if (node_is_real(node) && cbor_is_real(replaced.head) && replaced.tag != TAG_TIME) {
        wire_put(writer->out, replaced.tags);
        return scalar_to_double(node->json, &value, writer->err) &&
               put_real(writer, value, replaced.head);
    }
    Model old = model_of(node_model(node));
    NodeKind kind = node_kind(node);
    if (kind == NODE_NUMBER)
        return write_number(writer, node, old);
    wire_put(writer->out, old.tags);
    if (kind == NODE_NULL)
        return put_head(writer, CBOR_SIMPLE, CBOR_NULL);
    if (kind == NODE_BOOLEAN)
        return put_head(writer, CBOR_SIMPLE, bytes_is(node->json, "true") ? CBOR_TRUE : CBOR_FALSE);
    return kind == NODE_STRING ? write_string(writer, node, old)
                               : write_container(writer, node, old.head);
}

static bool write_body(const BodyInput *input, const BodyNode *root, GString *out, Error *err)
{
    return rewrite_body(input, root, write_value, out, err);
}

/* The tag 55799, which exists to say so. */
static bool has_magic(Bytes bytes)
{
    return bytes_has_prefix(bytes, "\xd9\xd9\xf7");
}

const BodyFormat cbor_format = {
    .name = "cbor",
    .media_types = (const char *const[]){"*cbor", NULL},
    .has_magic = has_magic,
    .read = cbor_read,
    .write = write_body,
};
