/* broker/pulsar/settings.h: a Pulsar broker's URL and options, read and checked. */
#pragma once
#include "config/config.h"
#include "net/tls.h"
#include "net/url.h"

enum {
    PULSAR_PORT = 6650,
    PULSAR_TLS_PORT = 6651,
};

typedef struct {
    BrokerUrl url;
    bool tls;
    TlsFiles tls_files;
    /* At most one of these two is set. */
    const char *token;
    const char *token_file;
    const char *listener; /* Which of the brokers' advertised listeners; NULL for the default. */
    const char *subscription;
    int64_t timeout_us;
} PulsarSettings;

/* `*out` points into `arena` alone. */
MUST_USE bool pulsar_settings_read(Arena *arena, const BrokerConfig *broker, PulsarSettings *out,
                                   Error *err);
/* The token as it is now, since its file may be renewed; NULL when there is none. */
MUST_USE bool pulsar_settings_token(Arena *arena, const PulsarSettings *settings, const char **out,
                                    Error *err);
