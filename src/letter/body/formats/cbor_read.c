/* letter/body/formats/cbor_read.c: CBOR's items as JSON. A tag that dlo does not know is passed
 * over. */
#include "base/id.h"
#include "letter/body/formats/cbor.h"

#include <math.h>

CborHead cbor_take_head(WireReader *in)
{
    unsigned byte = (unsigned)wire_read_number(in, 1);
    CborHead head = {byte >> 5, byte & 31, byte & 31};
    bool is_valid =
        head.info <= CBOR_DOUBLE ||
        (head.info == CBOR_INDEFINITE && head.major >= CBOR_BYTES && head.major <= CBOR_MAP);
    if (head.info >= CBOR_ONE_BYTE && head.info <= CBOR_DOUBLE)
        head.argument = wire_read_number(in, 1U << (head.info - CBOR_ONE_BYTE));
    return is_valid && !in->failed ? head : (CborHead){.major = CBOR_NONE};
}

bool cbor_integer(CborHead head, int64_t max, int64_t *value)
{
    *value = (int64_t)(head.major == CBOR_NEGATIVE ? ~head.argument : head.argument);
    return cbor_is_integer(head) && head.argument <= (uint64_t)max;
}

static double real_of_half(uint64_t bits)
{
    int exponent = (int)(bits >> 10 & 31);
    double fraction = (double)(bits & 1023);
    double value = exponent == 0   ? ldexp(fraction, -24)
                   : exponent < 31 ? ldexp(fraction + 1024, exponent - 25)
                   : fraction == 0 ? INFINITY
                                   : NAN;
    return bits >> 15 ? -value : value;
}

/* An encoder may shorten any double that loses nothing by it, so all widths are shown as doubles.
 */
static double real_of(CborHead head)
{
    return head.info == CBOR_HALF    ? real_of_half(head.argument)
           : head.info == CBOR_FLOAT ? float_of_bits((uint32_t)head.argument)
                                     : double_of_bits(head.argument);
}

double cbor_real_of_time(BodyTime time)
{
    return (double)time.seconds + (double)time.nanos / SECOND_NS;
}

bool cbor_time_of_real(double seconds, BodyTime *time)
{
    if (!isfinite(seconds) || fabs(seconds) > 1e15)
        return false;
    double whole = floor(seconds);
    for (uint32_t unit = SECOND_NS / 1000; unit > 0; unit /= 1000) {
        uint32_t nanos = (uint32_t)lround((seconds - whole) * SECOND_NS / unit) * unit;
        *time = (BodyTime){(int64_t)whole + nanos / SECOND_NS, nanos % SECOND_NS};
        if (cbor_real_of_time(*time) == seconds)
            break;
    }
    return time_fits_form(*time, TIME_INSTANT);
}

/* Whether a container has another member after `index` of them. It takes the break at the end. */
static bool has_more(WireReader *in, CborHead head, uint64_t index)
{
    if (head.info != CBOR_INDEFINITE)
        return index < head.argument;
    bool ends = in->rest.len > 0 && in->rest.data[0] == CBOR_BREAK;
    wire_read(in, ends);
    return !ends;
}

/* A string that comes in chunks is joined in `*joined`, which the caller frees. */
static bool take_string(WireReader *in, CborHead head, GString **joined, Bytes *data)
{
    if (head.info != CBOR_INDEFINITE) {
        *data = wire_read(in, head.argument);
        return !in->failed;
    }
    *joined = g_string_new(NULL);
    while (has_more(in, head, 0)) {
        CborHead chunk = cbor_take_head(in);
        if (chunk.major != head.major || chunk.info == CBOR_INDEFINITE)
            return false;
        wire_put(*joined, wire_read(in, chunk.argument));
    }
    *data = bytes_of((*joined)->str, (*joined)->len);
    return !in->failed;
}

static bool take_bytes(WireReader *in, GString **joined, Bytes *data)
{
    CborHead head = cbor_take_head(in);
    return head.major == CBOR_BYTES && take_string(in, head, joined, data);
}

static bool read_string(ValueReader *reader, CborHead head)
{
    g_autoptr(GString) joined = NULL;
    Bytes data;
    if (!take_string(&reader->in, head, &joined, &data))
        return reader_refuse(reader, "a string with a part of another type");
    if (head.major == CBOR_BYTES)
        return body_put_binary(reader->out, data);
    return bytes_are_utf8(data) ? body_put_text(reader->out, data)
                                : reader_refuse(reader, "text that is not UTF-8");
}

static bool is_bignum(CborHead head)
{
    return head.major == CBOR_TAG &&
           (head.argument == TAG_BIGNUM || head.argument == TAG_NEGATIVE_BIGNUM);
}

/* The integer or the bignum that `head` begins, over ten to the power of `scale`. */
static bool read_scaled(ValueReader *reader, CborHead head, int32_t scale)
{
    g_autoptr(GString) joined = NULL;
    uint64_t small = GUINT64_TO_BE(head.argument);
    Bytes magnitude = bytes_of(&small, sizeof small);
    if (is_bignum(head) ? !take_bytes(&reader->in, &joined, &magnitude) : !cbor_is_integer(head))
        return reader_refuse(reader, "a malformed bignum or decimal");
    bool is_negative =
        is_bignum(head) ? head.argument == TAG_NEGATIVE_BIGNUM : head.major == CBOR_NEGATIVE;
    g_autofree uint8_t *integer = g_malloc(magnitude.len + 1);
    integer[0] = is_negative ? 0xff : 0;
    for (size_t i = 0; i < magnitude.len; i++)
        integer[i + 1] = magnitude.data[i] ^ integer[0];
    return body_put_decimal(reader->out, bytes_of(integer, magnitude.len + 1), scale);
}

static bool read_decimal(ValueReader *reader)
{
    WireReader *in = &reader->in;
    CborHead pair = cbor_take_head(in);
    int64_t exponent = 0;
    if (pair.major != CBOR_ARRAY || !has_more(in, pair, 1) ||
        !cbor_integer(cbor_take_head(in), INT32_MAX - 1, &exponent))
        return reader_refuse(reader, "a malformed decimal");
    return read_scaled(reader, cbor_take_head(in), (int32_t)-exponent) &&
           (!has_more(in, pair, 2) || reader_refuse(reader, "a malformed decimal"));
}

static bool read_time(ValueReader *reader)
{
    CborHead head = cbor_take_head(&reader->in);
    BodyTime time = {0};
    if (cbor_integer(head, INT64_MAX, &time.seconds) ||
        (cbor_is_real(head) && cbor_time_of_real(real_of(head), &time)))
        return body_put_time(reader->out, time, TIME_INSTANT);
    return cbor_is_real(head) ? body_put_double(reader->out, real_of(head))
                              : reader_refuse(reader, "a malformed time");
}

static bool read_days(ValueReader *reader)
{
    int64_t days = 0;
    if (!cbor_integer(cbor_take_head(&reader->in), INT32_MAX, &days))
        return reader_refuse(reader, "a malformed date");
    return body_put_time(reader->out, (BodyTime){.seconds = days * DAY_S}, TIME_DATE);
}

static bool read_uuid(ValueReader *reader)
{
    g_autoptr(GString) joined = NULL;
    Bytes data;
    Id id;
    if (!take_bytes(&reader->in, &joined, &data) || data.len != sizeof id.bytes)
        return reader_refuse(reader, "a malformed UUID");
    g_autoptr(Arena) arena = arena_new();
    memcpy(id.bytes, data.data, sizeof id.bytes);
    const char *text =
        id_is_set(id) ? id_format(arena, id) : "00000000-0000-0000-0000-000000000000";
    return body_put_text(reader->out, bytes_of_string(text));
}

static bool read_simple(ValueReader *reader, CborHead head)
{
    if (cbor_is_real(head))
        return body_put_double(reader->out, real_of(head));
    if (head.info == CBOR_FALSE || head.info == CBOR_TRUE)
        return body_put_bool(reader->out, head.info == CBOR_TRUE);
    if (head.info == CBOR_NULL || head.info == CBOR_UNDEFINED)
        return body_put_json(reader->out, BYTES("null"));
    return body_put_uint(reader->out, head.argument);
}

static ReadValue read_value;

static bool read_name(ValueReader *reader)
{
    WireReader after = reader->in;
    CborHead head = cbor_take_head(&after);
    bool is_string = head.major == CBOR_TEXT || head.major == CBOR_BYTES;
    Bytes name = wire_read(&after, head.argument);
    if (!is_string || head.info == CBOR_INDEFINITE || after.failed || !bytes_are_utf8(name))
        return reader_put_value_as_name(reader, read_value);
    reader->in = after;
    return body_put_name(reader->out, name);
}

static bool read_map(ValueReader *reader, CborHead head)
{
    bool is_read = body_open_object(reader->out);
    for (uint64_t i = 0; is_read && has_more(&reader->in, head, i); i++) {
        WireReader start = reader->in;
        is_read = read_name(reader) && read_value(reader, wire_read_since(&reader->in, start));
    }
    return is_read && body_close_object(reader->out);
}

static bool read_array(ValueReader *reader, CborHead head)
{
    bool is_read = body_open_array(reader->out);
    for (uint64_t i = 0; is_read && has_more(&reader->in, head, i); i++)
        is_read = read_value(reader, BYTES(""));
    return is_read && body_close_array(reader->out);
}

static bool read_untagged(ValueReader *reader, CborHead head)
{
    switch (head.major) {
    case CBOR_UNSIGNED:
        return body_put_uint(reader->out, head.argument);
    case CBOR_NEGATIVE:
        return read_scaled(reader, head, 0);
    case CBOR_BYTES:
    case CBOR_TEXT:
        return read_string(reader, head);
    case CBOR_ARRAY:
        return read_array(reader, head);
    case CBOR_MAP:
        return read_map(reader, head);
    case CBOR_SIMPLE:
        return read_simple(reader, head);
    default:
        return reader_refuse(reader, "a byte that begins no value");
    }
}

static bool read_item(ValueReader *reader)
{
    CborHead head = cbor_take_head(&reader->in);
    for (; head.major == CBOR_TAG; head = cbor_take_head(&reader->in))
        switch (head.argument) {
        case TAG_TIME:
            return read_time(reader);
        case TAG_BIGNUM:
        case TAG_NEGATIVE_BIGNUM:
            return read_scaled(reader, head, 0);
        case TAG_DECIMAL:
            return read_decimal(reader);
        case TAG_UUID:
            return read_uuid(reader);
        case TAG_DAYS:
            return read_days(reader);
        case TAG_STRING_REFERENCE:
        case TAG_VALUE_REFERENCE:
            return error_set(reader->out->err, ERROR_UNIMPLEMENTED,
                             "it refers back to shared values, which dlo does not follow");
        default:
            break;
        }
    return read_untagged(reader, head);
}

static bool read_value(ValueReader *reader, Bytes name)
{
    WireReader start = reader->in;
    return read_item(reader) && reader_note_source(reader, start, name);
}

bool cbor_read(const BodyInput *input, BodyWriter *out)
{
    return reader_read_body(input, out, read_value);
}
