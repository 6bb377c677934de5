/* api/http/certificate.c: each handshake gets a copy of the current certificate, and frees it. */
#include "api/http/certificate.h"

#include <string.h>

enum {
    CHAIN_MAX = 16
};

/* libmicrohttpd has taken the session's own pointer. It keeps no session cache, so that one's is
 * free. */
void certificate_attach(gnutls_session_t session, Tls *tls)
{
    gnutls_db_set_ptr(session, tls);
}

int certificate_retrieve(gnutls_session_t session,
                         const struct gnutls_cert_retr_st *offer G_GNUC_UNUSED,
                         gnutls_pcert_st **chain, unsigned *chain_length,
                         gnutls_ocsp_data_st **ocsp, unsigned *ocsp_length, gnutls_privkey_t *key,
                         unsigned *flags)
{
    g_autoptr(Arena) arena = arena_new();
    TlsFiles files = tls_current(gnutls_db_get_ptr(session), arena);
    gnutls_datum_t chain_pem = {(unsigned char *)files.chain, (unsigned)strlen(files.chain)};
    gnutls_datum_t key_pem = {(unsigned char *)files.key, (unsigned)strlen(files.key)};
    *flags = GNUTLS_CERT_RETR_DEINIT_ALL;
    *ocsp = NULL;
    *ocsp_length = 0;
    if (gnutls_privkey_init(key) < 0)
        return -1;
    *chain = gnutls_calloc(CHAIN_MAX, sizeof **chain);
    *chain_length = CHAIN_MAX;
    if (*chain &&
        gnutls_privkey_import_x509_raw(*key, &key_pem, GNUTLS_X509_FMT_PEM, NULL, 0) >= 0 &&
        gnutls_pcert_list_import_x509_raw(*chain, chain_length, &chain_pem, GNUTLS_X509_FMT_PEM,
                                          0) >= 0)
        return 0;
    g_clear_pointer(key, gnutls_privkey_deinit);
    gnutls_free(*chain);
    *chain = NULL;
    *chain_length = 0;
    return -1;
}
