/* config/tls.c: the certificate of both ports. */
#include "config/sections.h"

static const Setting settings[] = {
    {SETTING("cert_file", SETTING_PATH, TlsConfig, cert_file), .required = true,
     .help = "the server's certificate and its chain, in PEM"},
    {SETTING("key_file", SETTING_PATH, TlsConfig, key_file), .required = true,
     .help = "the certificate's private key, in PEM"},
    {SETTING("client_ca_file", SETTING_PATH, TlsConfig, client_ca_file),
     .help = "the authority that must have signed each gRPC client's certificate"},
    {0},
};

const Section tls_section = {settings, .size = sizeof(TlsConfig)};
