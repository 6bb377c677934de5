/* broker/activemq/openwire/wire.c: every read from the broker's bytes is checked here, in
 * `wire_read`. */
#include "broker/activemq/openwire/wire.h"

#include "broker/activemq/openwire/java_text.h"

Bytes wire_read(WireReader *in, size_t size)
{
    if (in->failed || size > in->rest.len) {
        in->failed = true;
        return WIRE_ABSENT;
    }
    Bytes taken = {size, in->rest.data};
    if (size > 0)
        in->rest = (Bytes){in->rest.len - size, in->rest.data + size};
    return taken;
}

uint64_t wire_read_number(WireReader *in, size_t width)
{
    Bytes bytes = wire_read(in, width);
    uint64_t number = 0;
    for (size_t i = 0; i < bytes.len; i++)
        number = number << 8 | bytes.data[i];
    return number;
}

bool wire_read_flag(WireReader *in)
{
    return wire_read_number(in, 1) != 0;
}

Bytes wire_read_sized(WireReader *in, size_t width)
{
    return wire_read(in, wire_read_number(in, width));
}

Bytes wire_read_string(WireReader *in)
{
    return wire_read_flag(in) ? wire_read_sized(in, 2) : WIRE_ABSENT;
}

Bytes wire_read_block(WireReader *in)
{
    return wire_read_flag(in) ? wire_read_sized(in, 4) : WIRE_ABSENT;
}

WireType wire_read_object(WireReader *in)
{
    return wire_read_flag(in) ? (WireType)wire_read_number(in, 1) : WIRE_NULL;
}

Bytes wire_read_since(const WireReader *in, WireReader start)
{
    return in->failed ? WIRE_ABSENT : (Bytes){start.rest.len - in->rest.len, start.rest.data};
}

void wire_put(GString *out, Bytes bytes)
{
    if (bytes.len > 0)
        g_string_append_len(out, (const char *)bytes.data, (gssize)bytes.len);
}

void wire_set_number(GString *out, size_t at, size_t width, uint64_t number)
{
    for (size_t i = width; i-- > 0; number >>= 8)
        out->str[at + i] = (char)(number & 0xff);
}

void wire_put_number(GString *out, size_t width, uint64_t number)
{
    g_string_set_size(out, out->len + width);
    wire_set_number(out, out->len - width, width, number);
}

void wire_put_flag(GString *out, bool flag)
{
    wire_put_number(out, 1, flag);
}

void wire_put_nulls(GString *out, size_t count)
{
    wire_put_number(out, count, 0);
}

void wire_put_object(GString *out, WireType type)
{
    wire_put_flag(out, true);
    wire_put_number(out, 1, type);
}

bool wire_text_fits(Bytes text)
{
    size_t size = text.len;
    for (size_t i = 0; i < text.len && size <= UINT16_MAX; i++)
        size += (size_t)(text.data[i] == 0) + 2 * (size_t)(text.data[i] >= 0xf0);
    return size <= UINT16_MAX && java_text_is_valid(text);
}

void wire_put_text(GString *out, Bytes text)
{
    size_t at = out->len;
    wire_put_number(out, 2, 0);
    java_text_append(out, text);
    wire_set_number(out, at, 2, out->len - at - 2);
}

void wire_put_string(GString *out, Bytes text)
{
    wire_put_flag(out, text.data != NULL);
    if (text.data)
        wire_put_text(out, text);
}

size_t wire_begin_sized(GString *out)
{
    wire_put_number(out, 4, 0);
    return out->len;
}

void wire_end_sized(GString *out, size_t begin)
{
    wire_set_number(out, begin - 4, 4, out->len - begin);
}
