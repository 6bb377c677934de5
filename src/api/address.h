/* api/address.h: where a port listens. */
#pragma once
#include "base/error.h"

#include <netdb.h>
#include <sys/socket.h>

typedef struct {
    struct sockaddr_storage socket;
    socklen_t size;
    char text[NI_MAXHOST + sizeof "[]:65535"]; /* In numbers, such as "[::1]:7410". */
} Address;

/* HOST:PORT. No host is every interface, and port 0 is any free one. */
MUST_USE bool address_resolve(const char *text, Address *out, Error *err);
bool address_is_loopback(const Address *address);
/* Gives a listening socket, and puts the port that it got into `address`. */
MUST_USE bool address_listen(Address *address, int *fd, Error *err);
