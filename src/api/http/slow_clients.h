/* api/http/slow_clients.h: cutting off clients that are slow, so that there is always room for a
 * probe. libmicrohttpd's own timeout starts again with every byte, and a full server turns everyone
 * away. */
#pragma once
#include <stddef.h>
#include <stdint.h>

enum {
    /* Past this, each new connection ends the one that has kept dlo waiting longest. */
    HTTP_CONNECTIONS_MAX = 256
};

typedef struct ClientTimeouts ClientTimeouts; /* Shared by all threads. */
typedef struct TimedClient TimedClient;       /* One connection. */

ClientTimeouts *client_timeouts_start(void);
/* Every client must have been removed. */
void client_timeouts_stop(ClientTimeouts *timeouts);

/* Expects a request from the start. */
TimedClient *timed_client_add(ClientTimeouts *timeouts, int socket);
/* Before the socket is closed. */
void timed_client_remove(TimedClient *client);

/* It is the client's turn: to send a request, or to take an answer of `bytes`. */
void timed_client_expect(TimedClient *client, size_t bytes);
/* It has sent `bytes`, which earn it more time. */
void timed_client_credit(TimedClient *client, size_t bytes);
/* It is between requests. */
void timed_client_idle(TimedClient *client);
/* It is dlo's turn, so the client is not cut off. */
void timed_client_serve(TimedClient *client);
