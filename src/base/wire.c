/* base/wire.c: every read from a sender's bytes is checked here, in `wire_read`. */
#include "base/wire.h"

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

uint64_t wire_read_little_endian(WireReader *in, size_t width)
{
    Bytes bytes = wire_read(in, width);
    uint64_t number = 0;
    for (size_t i = bytes.len; i-- > 0;)
        number = number << 8 | bytes.data[i];
    return number;
}

Bytes wire_read_sized(WireReader *in, size_t width)
{
    return wire_read(in, wire_read_number(in, width));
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

void wire_put_little_endian(GString *out, size_t width, uint64_t number)
{
    for (size_t i = 0; i < width; i++, number >>= 8)
        g_string_append_c(out, (char)(number & 0xff));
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
