/* api/grpc/credentials.h: TLS for the gRPC port. */
#pragma once
#include "api/tls.h"

#include <grpc/grpc_security.h>
#include <stdatomic.h>

typedef struct {
    Tls *tls;            /* NULL for plain text. */
    atomic_uint version; /* Of the files that gRPC has. */
} CertificateSource;

/* `source` must outlive the server. */
grpc_server_credentials *credentials_for_server(CertificateSource *source);
