/* broker/activemq/socket.h: a TCP or TLS connection on which every wait has a deadline. */
#pragma once
#include "base/bytes.h"
#include "broker/activemq/settings.h"

typedef struct AmqSocket AmqSocket;

/* Deadlines are on the steady clock. */
MUST_USE bool amq_socket_open(const AmqSettings *settings, const Endpoint *endpoint,
                              int64_t deadline_us, AmqSocket **out, Error *err);
/* Appends what has come, which is nothing only once the deadline has passed. */
MUST_USE bool amq_socket_read(AmqSocket *socket, int64_t deadline_us, GString *into, Error *err);
/* Fails when the broker takes nothing for as long as `patience_us`. */
MUST_USE bool amq_socket_write(AmqSocket *socket, Bytes bytes, int64_t patience_us, Error *err);
/* Makes closing reset the connection, which a peer notices without reading. */
void amq_socket_abandon(AmqSocket *socket);
void amq_socket_close(AmqSocket *socket);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AmqSocket, amq_socket_close)
