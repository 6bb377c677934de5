/* api/methods.h: the one table of methods, served over gRPC and HTTP alike. */
#pragma once
#include "api/call.h"
#include "config/role.h"

typedef struct {
    const ProtobufCServiceDescriptor *service;
    const char *name;
    Role role; /* The least that may call it. */
    /* One of the two. `handle` runs on a worker and may block. `start` runs on the transport's
     * thread, must not block, and leads to call_finish. */
    bool (*handle)(Call *call, Error *err);
    void (*start)(Call *call);
} Method;

/* Ends with a NULL name. */
extern const Method api_methods[];
