/* api/http/server.h: the HTTP port. */
#pragma once
#include "api/port.h"

typedef struct HttpServer HttpServer;

/* Puts the port that it got into `address`. */
MUST_USE bool http_server_start(const PortContext *context, Address *address, HttpServer **out,
                                Error *err);
/* Takes no more connections, and cancels the requests that outlast the grace. */
void http_server_stop(HttpServer *server);
