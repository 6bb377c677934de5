/* api/methods.h: the one table of methods, served over gRPC and HTTP alike. */
#pragma once
#include "api/call.h"
#include "config/role.h"

/* What the dispatcher holds a method to. Each has exactly one of the first two. */
enum {
    /* It answers with, and changes, only what belongs to the caller's teams. */
    WITHIN_TEAMS = 1 << 0,
    /* It is refused to a caller who is limited to teams. */
    WHOLE_STORE = 1 << 1,
    /* All that it quotes has passed the reader's masks. In any other method support is a viewer. */
    KEEPS_MASKS = 1 << 2,
    /* It may show letters' content. What the reader gave it is in the audit log before it answers.
     */
    READS = 1 << 3,
    EXPORTS = 1 << 4,
};

typedef struct {
    const ProtobufCServiceDescriptor *service;
    const char *name;
    Role role; /* The least that may call it. */
    unsigned rules;
    /* One of the two. `handle` runs on a worker and may block. `start` runs on the transport's
     * thread, must not block, and leads to call_finish. */
    bool (*handle)(Call *call, Error *err);
    void (*start)(Call *call);
} Method;

/* Ends with a NULL name. */
extern const Method api_methods[];
