/* api/http/slow_clients.h: cutting off clients that are slow, so that there is always room for a
 * probe. libmicrohttpd's own timeout starts again with every byte, and a full server turns everyone
 * away.
 */
#pragma once
#include <stddef.h>
#include <stdint.h>

enum {
    /* Past this, each new connection ends the one that has kept dlo waiting longest. */
    WARDEN_CONNECTIONS_MAX = 256
};

typedef struct Warden Warden; /* Shared by all threads. */
typedef struct Guest Guest;   /* One connection. */

Warden *warden_start(void);
/* Every guest must have left. */
void warden_stop(Warden *warden);

/* Expects a request from the start. */
Guest *guest_arrive(Warden *warden, int socket);
/* Before the socket is closed. */
void guest_leave(Guest *guest);

/* It is the client's turn: to send a request, or to take an answer of `bytes`. */
void guest_expect(Guest *guest, size_t bytes);
/* It has sent `bytes`, which earn it more time. */
void guest_credit(Guest *guest, size_t bytes);
/* It is between requests. */
void guest_rest(Guest *guest);
/* It is dlo's turn, so the client is not cut off. */
void guest_serve(Guest *guest);
