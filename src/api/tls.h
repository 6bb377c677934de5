/* api/tls.h: the certificate of both ports, which follows its files. */
#pragma once
#include "config/config.h"

typedef struct Tls Tls; /* Shared by all threads. */

/* PEM text. */
typedef struct {
    const char *chain;
    const char *key;
    const char *client_ca; /* NULL unless clients must show a certificate. */
    unsigned version;      /* Raised by each change. */
} TlsFiles;

/* `*out` is NULL when TLS is not configured. */
MUST_USE bool tls_open(const TlsConfig *config, Tls **out, Error *err);
void tls_close(Tls *tls);

/* For each new connection: the files as they last were when they fitted together. */
TlsFiles tls_current(Tls *tls, Arena *arena);
