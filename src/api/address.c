/* api/address.c: resolving an address and listening on it, with errors that say why not. */
#include "api/address.h"

#include <arpa/inet.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

static void describe(Address *address)
{
    char host[NI_MAXHOST] = "";
    char port[sizeof "65535"] = "";
    getnameinfo((struct sockaddr *)&address->socket, address->size, host, sizeof host, port,
                sizeof port, NI_NUMERICHOST | NI_NUMERICSERV);
    g_snprintf(address->text, sizeof address->text,
               address->socket.ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
}

bool address_resolve(const char *text, Address *out, Error *err)
{
    const char *colon = strrchr(text, ':');
    if (!colon || !g_ascii_string_to_unsigned(colon + 1, 10, 0, 65535, NULL, NULL))
        return error_set(err, ERROR_INVALID, "\"%.100s\" is not HOST:PORT", text);
    size_t brackets = text[0] == '[' && colon[-1] == ']';
    g_autofree char *host = g_strndup(text + brackets, (size_t)(colon - text) - 2 * brackets);

    struct addrinfo hints = {.ai_flags = AI_PASSIVE | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    struct addrinfo *found = NULL;
    int failure = getaddrinfo(host[0] ? host : NULL, colon + 1, &hints, &found);
    if (failure != 0)
        return error_set(err, ERROR_INVALID, "resolving \"%.100s\": %s", host,
                         gai_strerror(failure));
    /* Every client can reach a name such as localhost by IPv4. */
    const struct addrinfo *chosen = found;
    while (chosen && chosen->ai_family != AF_INET)
        chosen = chosen->ai_next;
    chosen = chosen ? chosen : found;
    *out = (Address){.size = chosen->ai_addrlen};
    memcpy(&out->socket, chosen->ai_addr, chosen->ai_addrlen);
    freeaddrinfo(found);
    describe(out);
    return true;
}

bool address_is_loopback(const Address *address)
{
    if (address->socket.ss_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)&address->socket)->sin6_addr);
    in_addr_t host = ntohl(((const struct sockaddr_in *)&address->socket)->sin_addr.s_addr);
    return host >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

bool address_listen(Address *address, int *fd, Error *err)
{
    struct sockaddr *name = (struct sockaddr *)&address->socket;
    int listener = socket(name->sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0 ||
        setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(listener, name, address->size) != 0 || listen(listener, SOMAXCONN) != 0 ||
        getsockname(listener, name, &address->size) != 0) {
        error_set(err, ERROR_UNAVAILABLE, "cannot listen on %s: %s", address->text,
                  g_strerror(errno));
        if (listener >= 0)
            close(listener);
        return false;
    }
    describe(address);
    *fd = listener;
    return true;
}
