/* broker/rabbitmq/amqp/dial.h: from a broker's settings to a connection that is logged in. */
#pragma once
#include "broker/rabbitmq/settings.h"

#include <amqp.h>

/* Tries the hosts in their order. `name` is what RabbitMQ shows in its list of connections. */
MUST_USE bool rabbit_dial(const RabbitSettings *settings, const char *name, int heartbeat_s,
                          amqp_connection_state_t *out, Error *err);

struct timeval timeval_of(int64_t duration_us);
