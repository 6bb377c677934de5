/* broker/activemq/dialects.h: how ActiveMQ Classic and Artemis say where and why a message died. */
#pragma once
#include "broker/activemq/openwire/dispatch.h"
#include "broker/dialects/interpret.h"
#include "letter/identity/arrival.h"

#define ARTEMIS_ADDRESS "_AMQ_ORIG_ADDRESS"
#define ARTEMIS_QUEUE "_AMQ_ORIG_QUEUE"
#define ARTEMIS_ROUTING_TYPE "_AMQ_ORIG_ROUTING_TYPE"
#define ARTEMIS_EXPIRY "_AMQ_ACTUAL_EXPIRY"

/* Whether it has the properties in which Artemis names an origin. */
bool artemis_names_origin(const Message *message);

/* The letter for a message from the drain `from`, with its origin, failure and identity. */
Arrival amq_read_dispatch(Arena *arena, const Interpreter *interpreter, const Dispatch *dispatch,
                          const char *from);
/* BrokerDriver.interpret */
void amq_interpret(Arena *arena, const Interpreter *interpreter, Letter *letter);
