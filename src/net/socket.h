/* net/socket.h: a TCP or TLS connection on which every wait has a deadline, on the steady clock. */
#pragma once
#include "base/bytes.h"
#include "net/tls.h"
#include "net/url.h"

typedef struct Socket Socket;

/* `tls` is NULL for plain TCP. `peer` is what errors call the other side, and must outlive it. */
MUST_USE bool socket_open(const char *peer, const Endpoint *endpoint, const TlsFiles *tls,
                          int64_t deadline_us, Socket **out, Error *err);
/* Appends what has come, which is nothing only once the deadline has passed. */
MUST_USE bool socket_read(Socket *socket, int64_t deadline_us, GString *into, Error *err);
/* Until one of them may have more. Each must have been read until it gave nothing. */
void socket_wait_for_any(Socket *const *sockets, size_t count, int64_t deadline_us);
/* Fails when the peer takes nothing for as long as `patience_us`. */
MUST_USE bool socket_write(Socket *socket, Bytes bytes, int64_t patience_us, Error *err);
/* Makes closing reset the connection, which a peer notices without reading. */
void socket_abandon(Socket *socket);
void socket_close(Socket *socket);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Socket, socket_close)

/* Drops a buffer's first `count` bytes, and the room that one large message left in it. */
void socket_trim_buffer(GString **buffer, size_t count);
