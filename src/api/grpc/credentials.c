/* api/grpc/credentials.c: gRPC asks before each handshake whether the certificate has changed. */
#include "api/grpc/credentials.h"

static grpc_ssl_certificate_config_reload_status fetch(void *context,
                                                       grpc_ssl_server_certificate_config **config)
{
    CertificateSource *source = context;
    g_autoptr(Arena) arena = arena_new();
    TlsFiles files = tls_current(source->tls, arena);
    if (atomic_exchange(&source->version, files.version) == files.version)
        return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_UNCHANGED;
    /* gRPC aborts without roots, even when it checks no client against them. */
    const char *roots = files.client_ca ? files.client_ca : files.chain;
    grpc_ssl_pem_key_cert_pair pair = {files.key, files.chain};
    *config = grpc_ssl_server_certificate_config_create(roots, &pair, 1);
    return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW;
}

grpc_server_credentials *credentials_for_server(CertificateSource *source)
{
    if (!source->tls)
        return grpc_insecure_server_credentials_create();
    g_autoptr(Arena) arena = arena_new();
    grpc_ssl_client_certificate_request_type clients =
        tls_current(source->tls, arena).client_ca
            ? GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY
            : GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE;
    return grpc_ssl_server_credentials_create_with_options(
        grpc_ssl_server_credentials_create_options_using_config_fetcher(clients, fetch, source));
}
