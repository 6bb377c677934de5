/* broker/activemq/openwire/wire.c: flags, objects and strings. */
#include "broker/activemq/openwire/wire.h"

bool wire_read_flag(WireReader *in)
{
    return wire_read_number(in, 1) != 0;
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

uint64_t wire_read_consumer_id(WireReader *in)
{
    WireType type = wire_read_object(in);
    in->failed |= type != WIRE_NULL && type != WIRE_CONSUMER_ID;
    if (type != WIRE_CONSUMER_ID)
        return 0;
    wire_read_string(in);
    wire_read(in, sizeof(int64_t));
    return wire_read_number(in, 8);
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

void wire_put_string(GString *out, Bytes text)
{
    wire_put_flag(out, text.data != NULL);
    if (text.data)
        java_text_put(out, text);
}
