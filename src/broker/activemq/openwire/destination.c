/* broker/activemq/openwire/destination.c: names, prefixes and wildcards, by ActiveMQ's rules. */
#include "broker/activemq/openwire/destination.h"

#include "letter/jms/java_text.h"

#include <string.h>

static const char *prefix_of(WireType type)
{
    static const char *const prefixes[] = {"queue://", "topic://", "temp-queue://",
                                           "temp-topic://"};
    return prefixes[type - WIRE_QUEUE];
}

Destination destination_read(Arena *arena, WireReader *in)
{
    WireType type = wire_read_object(in);
    if (type != WIRE_NULL && (type < WIRE_QUEUE || type > WIRE_TEMPORARY_TOPIC))
        in->failed = true;
    if (type == WIRE_NULL || in->failed)
        return (Destination){0};
    return (Destination){type, java_text_decode(arena, wire_read_string(in))};
}

void destination_put(GString *out, Destination destination)
{
    if (destination.type == WIRE_NULL) {
        wire_put_nulls(out, 1);
        return;
    }
    wire_put_object(out, destination.type);
    wire_put_string(out, destination.name);
}

Destination destination_parse(Bytes text, WireType unless_told)
{
    for (WireType type = WIRE_QUEUE; type <= WIRE_TEMPORARY_TOPIC; type++)
        if (bytes_has_prefix(text, prefix_of(type)))
            return (Destination){type, bytes_slice(text, strlen(prefix_of(type)), text.len)};
    return (Destination){unless_told, text};
}

Bytes destination_format(Arena *arena, Destination destination)
{
    if (destination.type == WIRE_NULL)
        return BYTES("");
    g_autoptr(GString) text = g_string_new(prefix_of(destination.type));
    wire_put(text, destination.name);
    return bytes_copy(arena, bytes_of(text->str, text->len));
}

const char *destination_fault(Destination destination)
{
    Bytes name = destination.name;
    if (name.len == 0 || name.data[0] <= ' ' || name.data[name.len - 1] <= ' ')
        return "it is empty, or begins or ends with a space";
    if (!java_text_fits(name))
        return "it is not UTF-8, or has more than 65535 bytes";
    if (bytes_contain(name, BYTES(",")))
        return "ActiveMQ reads a comma as a list of destinations";
    if (bytes_contain(name, BYTES("?")))
        return "ActiveMQ reads what follows a ? as options";
    return NULL;
}

bool destination_is_pattern(Bytes name)
{
    return bytes_contain(name, BYTES("*")) || bytes_contain(name, BYTES(">"));
}

bool destination_matches(const char *pattern, const char *name)
{
    g_auto(GStrv) wanted = g_strsplit(pattern, ".", -1);
    g_auto(GStrv) parts = g_strsplit(name, ".", -1);
    size_t i = 0;
    for (; wanted[i] && !g_str_equal(wanted[i], ">"); i++)
        if (!parts[i] || (!g_str_equal(wanted[i], "*") && !g_str_equal(wanted[i], parts[i])))
            return false;
    return wanted[i] || !parts[i];
}
