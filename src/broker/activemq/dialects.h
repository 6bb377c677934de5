/* broker/activemq/dialects.h: how ActiveMQ Classic and Artemis say where and why a message died. */
#pragma once
#include "broker/activemq/openwire/dispatch.h"
#include "broker/dialects/dialect.h"
#include "letter/identity/arrival.h"

#define ARTEMIS_ADDRESS "_AMQ_ORIG_ADDRESS"
#define ARTEMIS_QUEUE "_AMQ_ORIG_QUEUE"
#define ARTEMIS_ROUTING_TYPE "_AMQ_ORIG_ROUTING_TYPE"
#define ARTEMIS_EXPIRY "_AMQ_ACTUAL_EXPIRY"

extern const Dialect amq_dialects[];

/* The letter for a message from the drain `from`, with its origin, failure and identity. */
Arrival amq_interpret(Arena *arena, const Dispatch *dispatch, const char *broker, const char *from);
