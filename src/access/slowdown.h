/* access/slowdown.h: how long a refusal waits when its source keeps failing to sign in. Only
 * refusals wait, so a good caller is never held up, even one at the same address. */
#pragma once
#include "base/bytes.h"

#include <stdint.h>
#include <sys/socket.h>

typedef struct Slowdown Slowdown; /* Of a fixed size. Shared by all threads. */

Slowdown *slowdown_new(void);
void slowdown_free(Slowdown *slowdown);

typedef struct {
    int64_t length_us;
    bool is_first; /* The source's earlier refusals did not wait. */
} Delay;

/* Counts one failure. `now_us` is on the steady clock. */
Delay slowdown_count(Slowdown *slowdown, Bytes source, int64_t now_us);

/* As text: an IPv4 address, or the /64 of an IPv6 address, since one machine has all of that. */
Bytes slowdown_source(Arena *arena, const struct sockaddr *address);
/* The same from gRPC's name for a peer, such as "ipv4:10.0.0.7:5000". */
Bytes slowdown_source_of_peer(Arena *arena, const char *peer);
