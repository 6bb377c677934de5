/* broker/activemq/settings.h: an ActiveMQ broker's URL and options, read and checked. */
#pragma once
#include "config/config.h"
#include "net/tls.h"
#include "net/url.h"

typedef struct {
    BrokerUrl url;
    bool tls;
    TlsFiles tls_files;
    int prefetch;
    int64_t timeout_us;
} AmqSettings;

/* `*out` points into `arena` and `broker`. */
MUST_USE bool amq_settings_read(Arena *arena, const BrokerConfig *broker, AmqSettings *out,
                                Error *err);
