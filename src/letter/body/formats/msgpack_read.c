/* letter/body/formats/msgpack_read.c: MessagePack's heads, and its values as JSON. */
#include "letter/body/formats/msgpack.h"
#include "letter/body/scalars.h"

enum {
    /* Where MessagePack-CSharp keeps a whole body that it has compressed. */
    CSHARP_LZ4_BLOCKS = 98,
    CSHARP_LZ4_BLOCK = 99
};

/* The first bytes from `first` to `last` stand for the numbers from `base` on, or are followed by a
 * number of `width` bytes. Of one kind, the shorter come first. */
typedef struct {
    uint8_t first;
    uint8_t last;
    MsgpackKind kind;
    uint8_t width;
    int8_t base;
} Form;

static const Form forms[] = {
    {0xa0, 0xbf, MSGPACK_STR, 0, 0},   {0x00, 0x7f, MSGPACK_UINT, 0, 0},
    {0x80, 0x8f, MSGPACK_MAP, 0, 0},   {0x90, 0x9f, MSGPACK_ARRAY, 0, 0},
    {0xe0, 0xff, MSGPACK_INT, 0, -32}, {0xc0, 0xc0, MSGPACK_NIL, 0, 0},
    {0xc2, 0xc3, MSGPACK_BOOL, 0, 0},  {0xcc, 0xcc, MSGPACK_UINT, 1, 0},
    {0xcd, 0xcd, MSGPACK_UINT, 2, 0},  {0xce, 0xce, MSGPACK_UINT, 4, 0},
    {0xcf, 0xcf, MSGPACK_UINT, 8, 0},  {0xd9, 0xd9, MSGPACK_STR, 1, 0},
    {0xda, 0xda, MSGPACK_STR, 2, 0},   {0xdb, 0xdb, MSGPACK_STR, 4, 0},
    {0xca, 0xca, MSGPACK_FLOAT, 4, 0}, {0xcb, 0xcb, MSGPACK_DOUBLE, 8, 0},
    {0xd0, 0xd0, MSGPACK_INT, 1, 0},   {0xd1, 0xd1, MSGPACK_INT, 2, 0},
    {0xd2, 0xd2, MSGPACK_INT, 4, 0},   {0xd3, 0xd3, MSGPACK_INT, 8, 0},
    {0xc4, 0xc4, MSGPACK_BIN, 1, 0},   {0xc5, 0xc5, MSGPACK_BIN, 2, 0},
    {0xc6, 0xc6, MSGPACK_BIN, 4, 0},   {0xdc, 0xdc, MSGPACK_ARRAY, 2, 0},
    {0xdd, 0xdd, MSGPACK_ARRAY, 4, 0}, {0xde, 0xde, MSGPACK_MAP, 2, 0},
    {0xdf, 0xdf, MSGPACK_MAP, 4, 0},   {0xd4, 0xd5, MSGPACK_EXT, 0, 1},
    {0xd6, 0xd6, MSGPACK_EXT, 0, 4},   {0xd7, 0xd7, MSGPACK_EXT, 0, 8},
    {0xd8, 0xd8, MSGPACK_EXT, 0, 16},  {0xc7, 0xc7, MSGPACK_EXT, 1, 0},
    {0xc8, 0xc8, MSGPACK_EXT, 2, 0},   {0xc9, 0xc9, MSGPACK_EXT, 4, 0},
    {0xc1, 0xc1, MSGPACK_NONE, 0, 0},
};

/* The number that the last `width` bytes of `number` stand for in that form. */
static uint64_t as_stored(const Form *form, uint64_t number)
{
    uint64_t sign = UINT64_C(1) << (8 * form->width - 1);
    number &= sign | (sign - 1);
    return form->kind == MSGPACK_INT ? (number ^ sign) - sign : number;
}

MsgpackItem msgpack_take(WireReader *in)
{
    uint64_t byte = wire_read_number(in, 1);
    const Form *form = forms;
    while (byte < form->first || byte > form->last)
        form++;
    MsgpackItem item = {form->kind, .number = byte - form->first + (uint64_t)form->base};
    if (form->width > 0)
        item.number = as_stored(form, wire_read_number(in, form->width));
    if (item.kind == MSGPACK_EXT)
        item.type = (int64_t)(wire_read_number(in, 1) ^ 0x80) - 0x80;
    if (item.kind == MSGPACK_STR || item.kind == MSGPACK_BIN || item.kind == MSGPACK_EXT)
        item.data = wire_read(in, item.number);
    return in->failed ? (MsgpackItem){0} : item;
}

static bool holds(const Form *form, uint64_t number)
{
    return form->width > 0 ? as_stored(form, number) == number
                           : number - (uint64_t)form->base <= (uint64_t)(form->last - form->first);
}

void msgpack_put_head(GString *out, MsgpackKind kind, uint64_t number)
{
    const Form *form = forms;
    for (; form->kind != kind || !holds(form, number); form++)
        g_assert(form->kind != MSGPACK_NONE);
    wire_put_number(out, 1, form->first + (form->width > 0 ? 0 : number - (uint64_t)form->base));
    wire_put_number(out, form->width, number);
}

static bool parse_timestamp(Bytes data, BodyTime *time)
{
    WireReader in = {.rest = data};
    uint64_t nanos = data.len == 12 ? wire_read_number(&in, 4) : 0;
    uint64_t seconds = wire_read_number(&in, data.len == 4 ? 4 : 8);
    if (data.len == 8) {
        nanos = seconds >> MSGPACK_SECONDS_BITS;
        seconds -= nanos << MSGPACK_SECONDS_BITS;
    }
    *time = (BodyTime){(int64_t)seconds, (uint32_t)nanos};
    return !in.failed && in.rest.len == 0 && nanos < SECOND_NS;
}

static bool put_extension(BodyWriter *out, MsgpackItem item)
{
    BodyTime time;
    if (item.type == MSGPACK_TIMESTAMP && parse_timestamp(item.data, &time))
        return body_put_time(out, time, TIME_INSTANT);
    return body_open_object(out) && body_put_name(out, BYTES("type")) &&
           body_put_int(out, item.type) && body_put_name(out, BYTES("data")) &&
           body_put_binary(out, item.data) && body_close_object(out);
}

static ReadValue read_value;

static bool read_name(ValueReader *reader)
{
    WireReader after = reader->in;
    MsgpackItem key = msgpack_take(&after);
    if ((key.kind != MSGPACK_STR && key.kind != MSGPACK_BIN) || !bytes_are_utf8(key.data))
        return reader_put_value_as_name(reader, read_value);
    reader->in = after;
    return body_put_name(reader->out, key.data);
}

static bool read_map(ValueReader *reader, uint64_t count)
{
    bool is_read = body_open_object(reader->out);
    for (; is_read && count > 0; count--) {
        WireReader start = reader->in;
        is_read = read_name(reader) && read_value(reader, wire_read_since(&reader->in, start));
    }
    return is_read && body_close_object(reader->out);
}

static bool read_array(ValueReader *reader, uint64_t count)
{
    bool is_read = body_open_array(reader->out);
    for (; is_read && count > 0; count--)
        is_read = read_value(reader, BYTES(""));
    return is_read && body_close_array(reader->out);
}

static bool put_item(ValueReader *reader, MsgpackItem item)
{
    BodyWriter *out = reader->out;
    switch (item.kind) {
    case MSGPACK_NIL:
        return body_put_json(out, BYTES("null"));
    case MSGPACK_BOOL:
        return body_put_bool(out, item.number);
    case MSGPACK_UINT:
        return body_put_uint(out, item.number);
    case MSGPACK_INT:
        return body_put_int(out, (int64_t)item.number);
    case MSGPACK_FLOAT:
        return body_put_float(out, float_of_bits((uint32_t)item.number));
    case MSGPACK_DOUBLE:
        return body_put_double(out, double_of_bits(item.number));
    case MSGPACK_STR: /* Before 2013 it was the type for bytes as well. */
        return (bytes_are_utf8(item.data) ? body_put_text : body_put_binary)(out, item.data);
    case MSGPACK_BIN:
        return body_put_binary(out, item.data);
    case MSGPACK_EXT:
        return put_extension(out, item);
    case MSGPACK_ARRAY:
        return read_array(reader, item.number);
    case MSGPACK_MAP:
        return read_map(reader, item.number);
    default:
        return reader_refuse(reader, "a byte that begins no value");
    }
}

static bool read_value(ValueReader *reader, Bytes name)
{
    WireReader start = reader->in;
    return put_item(reader, msgpack_take(&reader->in)) && reader_note_source(reader, start, name);
}

static bool is_compressed_by_csharp(Bytes bytes)
{
    WireReader in = {.rest = bytes};
    MsgpackItem root = msgpack_take(&in);
    return root.kind == MSGPACK_ARRAY ? msgpack_take(&in).type == CSHARP_LZ4_BLOCKS
                                      : root.type == CSHARP_LZ4_BLOCK;
}

bool msgpack_read(const BodyInput *input, BodyWriter *out)
{
    /* As an extension it would seem to have been read, and to hold none of its fields. */
    if (is_compressed_by_csharp(input->bytes))
        return error_set(out->err, ERROR_UNIMPLEMENTED,
                         "it has MessagePack-CSharp's own compression, which dlo does not undo");
    return reader_read_body(input, out, read_value);
}
