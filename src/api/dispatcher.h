/* api/dispatcher.h: from a path and a request to a handler, the same for gRPC and HTTP. */
#pragma once
#include "access/auth.h"
#include "api/exchange.h"

typedef struct Dispatcher Dispatcher; /* Shared by all threads. */

Dispatcher *dispatcher_new(const Services *services);
/* Every exchange must have been answered. */
void dispatcher_free(Dispatcher *dispatcher);

/* Finds the method at `path`, such as "/dlo.v1.DeadLetterService/GetLetter", and checks that the
 * caller may use it: all before a byte of the request is read. `call.arena` must be set.
 * If it fails with `wait` begun, call it again once auth_is_waiting says no. */
MUST_USE bool dispatcher_admit(Dispatcher *dispatcher, Exchange *exchange, Bytes path,
                               Credentials credentials, Error *err);
/* Once `call.request` is set. Leads to `answer`, and does not block. It sets `held`. */
void dispatcher_run(Dispatcher *dispatcher, Exchange *exchange);
