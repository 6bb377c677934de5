/* net/tls.c: options, named as in RabbitMQ's own URLs, applied to an OpenSSL context. */
#include "net/tls.h"

#include <openssl/ssl.h>

const char **tls_option(TlsFiles *files, const char *name)
{
    if (g_str_equal(name, "cacertfile"))
        return &files->ca_file;
    if (g_str_equal(name, "certfile"))
        return &files->certificate_file;
    if (g_str_equal(name, "keyfile"))
        return &files->key_file;
    return g_str_equal(name, "keypassword") ? &files->key_password : NULL;
}

bool tls_read_options(OptionList query, TlsFiles *files, Error *err)
{
    for (size_t i = 0; i < query.count; i++) {
        const char **setting = tls_option(files, query.items[i].name);
        if (!setting)
            return error_set(err, ERROR_INVALID,
                             "its query takes only cacertfile, certfile, keyfile and keypassword");
        *setting = *query.items[i].value ? query.items[i].value : NULL;
    }
    return true;
}

bool tls_configure_client(SSL_CTX *context, const TlsFiles *files, const char *host, Error *err)
{
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    X509_VERIFY_PARAM *check = SSL_CTX_get0_param(context);
    if (!(g_hostname_is_ip_address(host) ? X509_VERIFY_PARAM_set1_ip_asc(check, host)
                                         : X509_VERIFY_PARAM_set1_host(check, host, 0)))
        return error_set(err, ERROR_INVALID, "no certificate could name this host");

    if (!files->ca_file)
        SSL_CTX_set_default_verify_paths(context);
    else if (!SSL_CTX_load_verify_file(context, files->ca_file))
        return error_set(err, ERROR_INVALID, "cacertfile %s is not a readable PEM certificate",
                         files->ca_file);
    if (!files->certificate_file)
        return true;

    const char *key_file = files->key_file ? files->key_file : files->certificate_file;
    /* Without any password OpenSSL would ask for one on the terminal. */
    SSL_CTX_set_default_passwd_cb_userdata(
        context, (void *)(files->key_password ? files->key_password : ""));
    if (SSL_CTX_use_certificate_chain_file(context, files->certificate_file) == 1 &&
        SSL_CTX_use_PrivateKey_file(context, key_file, SSL_FILETYPE_PEM) == 1)
        return true;
    return error_set(err, ERROR_INVALID,
                     "certfile %s and keyfile %s are not a readable PEM certificate and its key",
                     files->certificate_file, key_file);
}
