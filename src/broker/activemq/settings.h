/* broker/activemq/settings.h: an ActiveMQ broker's URL and options, read and checked. */
#pragma once
#include "config/config.h"
#include "net/url.h"

typedef struct {
    BrokerUrl url;
    bool tls;
    const char *ca_file; /* NULL: the system's authorities. */
    const char *certificate_file;
    const char *key_file;
    const char *key_password;
    int prefetch;
    int64_t timeout_us;
} AmqSettings;

/* `*out` points into `arena` and `broker`. */
MUST_USE bool amq_settings_read(Arena *arena, const BrokerConfig *broker, AmqSettings *out,
                                Error *err);
