/* api/http/certificate.h: TLS for the HTTP port, where libmicrohttpd uses GnuTLS. */
#pragma once
#include "api/tls.h"

#include <gnutls/abstract.h>

/* Before the handshake: tells certificate_retrieve where this session's certificate comes from. */
void certificate_attach(gnutls_session_t session, Tls *tls);
gnutls_certificate_retrieve_function3 certificate_retrieve;
