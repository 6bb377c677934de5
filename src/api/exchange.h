/* api/exchange.h: a Call as the transports and the dispatcher see it. */
#pragma once
#include "api/methods.h"
#include "config/live.h"

#include <stdatomic.h>

typedef struct Exchange Exchange;
struct Exchange {
    Call call; /* First, so that a handler's Call leads back here. */
    const Method *method;
    /* The call's config. The transport releases it once it is done with `call.response`. */
    HeldConfig *held;
    AuthWait wait;
    int64_t began_us;
    int64_t deadline_us; /* On the steady clock; INT64_MAX for none. */
    atomic_bool cancelled;
    /* The transport's: sends `call.response`, or `err` unless it is NULL. Once, on any thread. */
    void (*answer)(Exchange *exchange, const Error *err);
};

/* Whether its request and its answer are held to the viewer's lists. */
bool exchange_is_as_viewer(const Exchange *exchange);
/* For the metrics: once for each call that came to dispatcher_admit, as it is answered. */
void exchange_count(const Exchange *exchange, const Error *err);

const ProtobufCMethodDescriptor *method_descriptor(const Method *method);
