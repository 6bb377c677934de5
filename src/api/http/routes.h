/* api/http/routes.h: what the HTTP port serves by GET. None of it needs a token. */
#pragma once
#include "api/http/reply.h"
#include "api/port.h"

typedef struct {
    const char *pattern; /* Of the path; `*` stands for any text. */
    /* On the connection's own thread. The path is decoded, but may hold "..". */
    HttpReply (*get)(const PortContext *context, Arena *arena, const char *path);
    /* It tells nothing, so a probe may reach it by any host name. */
    bool is_probe;
} HttpRoute;

/* NULL when no route has the path. */
const HttpRoute *http_route_find(const char *path);
