/* broker/activemq/outgoing.h: the last look at a publication, after the operator's repairs. */
#pragma once
#include "broker/activemq/openwire/destination.h"
#include "broker/driver.h"

Destination outgoing_destination(const Origin *target);
/* The original destination that a returned message came with; otherwise none. */
Destination outgoing_original(const Publication *publication);
/* NULL, or why nothing can be sent there. */
const char *outgoing_target_fault(Arena *arena, Destination destination);

/* The publication's message, of a kind that fits the body it now has, and with an id that the
 * broker can take. */
Message *outgoing_message(Arena *arena, const Publication *publication, bool is_for_artemis);
/* NULL, or why OpenWire cannot hold it. */
const char *outgoing_fault(const Message *message);
