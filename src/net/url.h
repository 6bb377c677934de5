/* net/url.h: a broker's URL: scheme://user:password@host1:port,host2:port/path?name=value */
#pragma once
#include "base/arena.h"
#include "base/error.h"
#include "base/lists.h"

#include <stdint.h>

/* Of any URL: in lower case, or NULL when there is none. The caller frees it. */
char *scheme_of(const char *url);
bool url_has_scheme(const char *url, const char *scheme);

/* "scheme://host:port" of a URL that a secret may be sent to: https, or http on loopback. NULL for
 * any other, and for one with a login, a fragment or a character that needs an escape. */
const char *url_private_origin(Arena *arena, const char *url);

typedef struct {
    const char *host; /* An IPv6 address has no brackets here. */
    uint16_t port;
    const char *text; /* "host:port" or "[::1]:port". */
} Endpoint;

/* Every part is percent-decoded, and lives in the arena. */
typedef struct {
    const char *scheme;   /* In lower case. */
    const char *user;     /* NULL when absent. */
    const char *password; /* NULL when absent. */
    Endpoint *endpoints;  /* At least one. */
    size_t endpoint_count;
    const char *path; /* Without its first slash; NULL when there is no slash. */
    OptionList query;
    /* Without the password and the query, so it may be logged and shown. */
    const char *shown;
} BrokerUrl;

/* An error quotes no part of the URL, since any part of a malformed one may be the password. */
MUST_USE bool broker_url_parse(Arena *arena, const char *text, uint16_t default_port,
                               BrokerUrl *out, Error *err);
