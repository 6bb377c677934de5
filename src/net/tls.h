/* net/tls.h: what a TLS client trusts, and how it proves who it is. */
#pragma once
#include "base/error.h"
#include "base/lists.h"

#include <openssl/types.h>

/* Each is NULL when it is not set. */
typedef struct {
    const char *ca_file; /* NULL: the system's authorities. */
    const char *certificate_file;
    const char *key_file; /* NULL: the key is in the certificate's file. */
    const char *key_password;
} TlsFiles;

/* The member that the option cacertfile, certfile, keyfile or keypassword sets; else NULL. */
const char **tls_option(TlsFiles *files, const char *name);
/* Sets those from the query of an https URL, which may have no others. An empty one unsets. */
MUST_USE bool tls_read_options(OptionList query, TlsFiles *files, Error *err);
/* Asks for TLS 1.2 or later and a certificate that names `host`, and loads the files, which must
 * outlive `context`. The caller must still refuse a peer that fails verification. */
MUST_USE bool tls_configure_client(SSL_CTX *context, const TlsFiles *files, const char *host,
                                   Error *err);
