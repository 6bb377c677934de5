/* api/http/site.h: keeping other sites that are open in an operator's browser away from dlo. */
#pragma once
#include "config/config.h"

/* A site can point a name of its own at dlo's address, and so become its origin. `host` is the Host
 * header, or NULL. */
MUST_USE bool site_check_host(const Config *config, bool is_loopback, const char *host, Error *err);
/* `origin` is the Origin header, or NULL: only browsers send it. */
MUST_USE bool site_check_origin(const Config *config, const char *host, const char *origin,
                                Error *err);
