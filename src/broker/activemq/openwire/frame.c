/* broker/activemq/openwire/frame.c: fields in the order of the marshallers in ActiveMQ's
 * openwire.v12. */
#include "broker/activemq/openwire/frame.h"

#include "broker/activemq/openwire/destination.h"
#include "letter/jms/primitives.h"

#include <string.h>

enum {
    /* A command's number, and whether it wants a response. */
    COMMAND_HEAD_BYTES = 5
};

size_t frame_split(Bytes bytes, AmqFrame *out)
{
    WireReader in = {.rest = bytes};
    WireReader frame = {.rest = wire_read_sized(&in, 4)};
    WireType type = (WireType)wire_read_number(&frame, 1);
    *out = (AmqFrame){type, frame.rest};
    return in.failed ? 0 : bytes.len - in.rest.len;
}

static int64_t positive_long(const Message *properties, const char *name)
{
    const Header *header = header_first(properties, name);
    return header && header->value_case == HEADER__VALUE_INT64 ? MAX(header->int64, 0) : 0;
}

bool frame_read_greeting(Arena *arena, AmqFrame frame, Greeting *out)
{
    WireReader in = {.rest = frame.fields};
    Message properties = MESSAGE__INIT;
    if (frame.type != WIRE_FORMAT_INFO || !bytes_is(wire_read(&in, strlen("ActiveMQ")), "ActiveMQ"))
        return false;
    out->version = (uint32_t)wire_read_number(&in, 4);
    if (!primitives_read_map(arena, wire_read_block(&in), &properties) || in.failed)
        return false;
    out->inactivity_ms = positive_long(&properties, "MaxInactivityDuration");
    out->frame_bytes_max = positive_long(&properties, "MaxFrameSize");
    return true;
}

static WireReader read_command(AmqFrame frame)
{
    WireReader in = {.rest = frame.fields};
    wire_read(&in, COMMAND_HEAD_BYTES);
    return in;
}

/* Both call themselves ActiveMQ, but Artemis's broker id is its node's UUID. */
bool frame_is_from_artemis(AmqFrame frame)
{
    WireReader in = read_command(frame);
    Bytes id = wire_read_object(&in) == WIRE_BROKER_ID ? wire_read_string(&in) : WIRE_ABSENT;
    g_autofree char *text = g_strdup_printf("%.*s", BYTES_FORMAT(id));
    return g_uuid_string_is_valid(text);
}

uint64_t frame_closed_consumer(Arena *arena, AmqFrame frame)
{
    WireReader in = read_command(frame);
    destination_read(arena, &in);
    return wire_read_flag(&in) ? wire_read_consumer_id(&in) : 0;
}

static void read_exception(WireReader *in, Answer *out)
{
    g_autoptr(Arena) arena = arena_new();
    wire_read_flag(in);
    const char *class_name = bytes_to_text(arena, wire_read_string(in));
    const char *dot = strrchr(class_name, '.');
    const char *text = arena_printf(arena, "%s: %s", dot ? dot + 1 : class_name,
                                    bytes_to_text(arena, wire_read_string(in)));
    /* A character that is cut in two becomes three bytes. */
    Bytes start = bytes_slice(bytes_of_string(text), 0, sizeof out->refusal - 12);
    g_strlcpy(out->refusal, bytes_to_text(arena, start), sizeof out->refusal);
}

bool frame_read_answer(AmqFrame frame, Answer *out)
{
    if (frame.type != WIRE_RESPONSE && frame.type != WIRE_EXCEPTION_RESPONSE &&
        frame.type != WIRE_CONNECTION_ERROR)
        return false;
    WireReader in = read_command(frame);
    *out = (Answer){.is_connection_error = frame.type == WIRE_CONNECTION_ERROR};
    if (!out->is_connection_error)
        out->command = (uint32_t)wire_read_number(&in, 4);
    if (frame.type != WIRE_RESPONSE)
        read_exception(&in, out);
    return true;
}
