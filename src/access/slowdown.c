/* access/slowdown.c: a fixed table of counts. Sources that share a slot share its count, which
 * slows their refusals sooner and costs nothing else. */
#include "access/slowdown.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/thread.h"

#include <arpa/inet.h>
#include <string.h>

#define FIRST_DELAY_US (250 * MILLISECOND_US)
#define FORGET_US (5 * MINUTE_US)

enum {
    SLOTS = 4096,
    FREE_FAILURES = 10,
    FAILURES_PER_DOUBLING = 5,
    DOUBLINGS = 3,
    IPV6_NETWORK_BYTES = 8,
};

typedef struct {
    int64_t failures;
    int64_t last_us;
} Slot;

struct Slowdown {
    pthread_mutex_t mutex;
    Slot slots[SLOTS];
};

Slowdown *slowdown_new(void)
{
    Slowdown *slowdown = g_new0(Slowdown, 1);
    pthread_mutex_init(&slowdown->mutex, NULL);
    return slowdown;
}

void slowdown_free(Slowdown *slowdown)
{
    g_free(slowdown);
}

Delay slowdown_count(Slowdown *slowdown, Bytes source, int64_t now_us)
{
    Slot *slot = &slowdown->slots[(uint64_t)digest_int64(DIGEST_OF(source)) % SLOTS];
    LOCK(&slowdown->mutex);
    if (now_us - slot->last_us >= FORGET_US)
        slot->failures = 0;
    slot->last_us = now_us;
    int64_t slowed = slot->failures++ - FREE_FAILURES;
    if (slowed < 0)
        return (Delay){0};
    return (Delay){FIRST_DELAY_US << MIN(slowed / FAILURES_PER_DOUBLING, DOUBLINGS), slowed == 0};
}

static Bytes source_of_ipv6(Arena *arena, struct in6_addr address)
{
    char text[INET6_ADDRSTRLEN];
    if (IN6_IS_ADDR_V4MAPPED(&address)) {
        inet_ntop(AF_INET, &address.s6_addr32[3], text, sizeof text);
        return bytes_of_string(arena_strdup(arena, text));
    }
    memset(address.s6_addr + IPV6_NETWORK_BYTES, 0, sizeof address - IPV6_NETWORK_BYTES);
    inet_ntop(AF_INET6, &address, text, sizeof text);
    return bytes_of_string(arena_printf(arena, "%s/64", text));
}

Bytes slowdown_source(Arena *arena, const struct sockaddr *address)
{
    if (address->sa_family == AF_INET6)
        return source_of_ipv6(arena, ((const struct sockaddr_in6 *)address)->sin6_addr);
    char text[INET_ADDRSTRLEN];
    inet_ntop(AF_INET, &((const struct sockaddr_in *)address)->sin_addr, text, sizeof text);
    return bytes_of_string(arena_strdup(arena, text));
}

Bytes slowdown_source_of_peer(Arena *arena, const char *peer)
{
    const char *start = strchr(peer, ':');
    const char *port = strrchr(peer, ':');
    if (start == port)
        return bytes_of_string(arena_strdup(arena, peer));
    /* Some versions of gRPC escape the brackets. */
    g_autofree char *host = g_uri_unescape_segment(start + 1, port, NULL);
    struct in6_addr address;
    if (host && host[0] == '[') {
        host[strcspn(host, "%]")] = '\0';
        if (inet_pton(AF_INET6, host + 1, &address) == 1)
            return source_of_ipv6(arena, address);
    }
    return bytes_of_string(arena_strdup(arena, host ? host : peer));
}
