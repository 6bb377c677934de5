/* api/port.h: what the gRPC port and the HTTP port are both given. */
#pragma once
#include "api/address.h"
#include "api/dispatcher.h"
#include "api/services.h"
#include "api/tls.h"
#include "base/clock.h"

/* How long calls in flight may go on once dlo is stopping. */
#define PORT_GRACE_US (5 * SECOND_US)

/* All of it outlives the ports. */
typedef struct {
    const Services *services;
    Dispatcher *dispatcher;
    Tls *tls; /* NULL for plain text. */
} PortContext;
