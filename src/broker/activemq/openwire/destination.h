/* broker/activemq/openwire/destination.h: queues and topics, on the wire and as typed. */
#pragma once
#include "broker/activemq/openwire/wire.h"

typedef struct {
    WireType type; /* WIRE_NULL for none. */
    Bytes name;
} Destination;

Destination destination_read(Arena *arena, WireReader *in);
void destination_put(GString *out, Destination destination);

/* "topic://prices", or a bare name, which is of the type `unless_told`. */
Destination destination_parse(Bytes text, WireType unless_told);
/* With its prefix. Empty for none. */
Bytes destination_format(Arena *arena, Destination destination);

/* NULL, or why the broker would not take this as the name of a single destination or pattern. */
const char *destination_fault(Destination destination);
bool destination_is_pattern(Bytes name);
/* Between dots, `*` stands for one part of a name, and `>` for all that remain. */
bool destination_matches(const char *pattern, const char *name);
