/* broker/rabbitmq/settings.h: a RabbitMQ broker's URL and options, read and checked. */
#pragma once
#include "config/config.h"
#include "net/tls.h"
#include "net/url.h"

enum {
    /* The longest queue name, routing key, header name or text property. */
    SHORT_STRING_MAX = 255
};

typedef struct {
    BrokerUrl url;
    bool tls;
    const char *user; /* Empty when the client certificate names the account. */
    const char *password;
    const char *vhost;

    TlsFiles tls_files;
    bool external_auth;

    bool keep_user_id;
    int heartbeat_s;
    int prefetch;
    int64_t timeout_us;
} RabbitSettings;

/* `*out` points into `arena` and `broker`. */
MUST_USE bool rabbit_settings_read(Arena *arena, const BrokerConfig *broker, RabbitSettings *out,
                                   Error *err);
