/* api/tls.c: reading and checking the files. Half a renewal leaves the old certificate in use. */
#include "api/tls.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/thread.h"

#include <gnutls/gnutls.h>
#include <gnutls/x509.h>
#include <string.h>

#define REREAD_US SECOND_US

struct Tls {
    const TlsConfig *config;
    pthread_mutex_t mutex;
    Arena *arena;
    TlsFiles files;
    int64_t read_us;
    bool is_broken;
    int64_t warn_at_us; /* When the certificate expires; never, once that was logged. */
};

static bool read_pem(Arena *arena, const char *path, const char **out, Error *err)
{
    g_autofree char *text = NULL;
    g_autoptr(GError) failure = NULL;
    if (!g_file_get_contents(path, &text, NULL, &failure))
        return error_set(err, ERROR_INVALID, "%s", failure->message);
    *out = arena_strdup(arena, text);
    return true;
}

static gnutls_datum_t datum_of(const char *text)
{
    return (gnutls_datum_t){(unsigned char *)text, (unsigned)strlen(text)};
}

static bool check_files(const TlsConfig *config, const TlsFiles *files, Error *err)
{
    gnutls_certificate_credentials_t trial = NULL;
    if (gnutls_certificate_allocate_credentials(&trial) < 0)
        g_error("out of memory");
    gnutls_datum_t chain = datum_of(files->chain);
    gnutls_datum_t key = datum_of(files->key);
    gnutls_datum_t authorities = datum_of(files->client_ca ? files->client_ca : files->chain);
    int paired = gnutls_certificate_set_x509_key_mem(trial, &chain, &key, GNUTLS_X509_FMT_PEM);
    int trusted = gnutls_certificate_set_x509_trust_mem(trial, &authorities, GNUTLS_X509_FMT_PEM);
    gnutls_certificate_free_credentials(trial);
    if (paired < 0)
        return error_set(err, ERROR_INVALID,
                         "%s and %s must be a certificate and its unencrypted key, in PEM: %s",
                         config->cert_file, config->key_file, gnutls_strerror(paired));
    return !files->client_ca || trusted > 0 ||
           error_set(err, ERROR_INVALID, "%s holds no certificate in PEM", config->client_ca_file);
}

static int64_t expiry_us(const char *chain)
{
    gnutls_x509_crt_t certificate = NULL;
    if (gnutls_x509_crt_init(&certificate) < 0)
        g_error("out of memory");
    gnutls_datum_t pem = datum_of(chain);
    bool read = gnutls_x509_crt_import(certificate, &pem, GNUTLS_X509_FMT_PEM) >= 0;
    int64_t time_us =
        read ? gnutls_x509_crt_get_expiration_time(certificate) * SECOND_US : INT64_MAX;
    gnutls_x509_crt_deinit(certificate);
    return time_us;
}

/* Clients only say that the handshake failed. */
static void warn_once_expired(Tls *tls)
{
    if (clock_now_us() <= tls->warn_at_us)
        return;
    log_error("the certificate has expired, so clients will refuse to connect: renew it",
              LOG_TEXT("certificate", tls->config->cert_file),
              LOG_TEXT("expired", time_format(tls->arena, tls->warn_at_us)));
    tls->warn_at_us = INT64_MAX;
}

static bool reread(Tls *tls, Error *err)
{
    const TlsConfig *config = tls->config;
    g_autoptr(Arena) arena = arena_new();
    TlsFiles files = {.version = tls->files.version + 1};
    tls->read_us = clock_steady_us();
    if (!read_pem(arena, config->cert_file, &files.chain, err) ||
        !read_pem(arena, config->key_file, &files.key, err) ||
        (config->client_ca_file && !read_pem(arena, config->client_ca_file, &files.client_ca, err)))
        return false;
    if (g_strcmp0(files.chain, tls->files.chain) == 0 &&
        g_strcmp0(files.key, tls->files.key) == 0 &&
        g_strcmp0(files.client_ca, tls->files.client_ca) == 0)
        return true;
    if (!check_files(config, &files, err))
        return false;
    if (tls->arena)
        log_info("TLS files reloaded", LOG_TEXT("certificate", config->cert_file));
    arena_free(tls->arena);
    tls->arena = g_steal_pointer(&arena);
    tls->files = files;
    tls->warn_at_us = expiry_us(files.chain);
    return true;
}

bool tls_open(const TlsConfig *config, Tls **out, Error *err)
{
    *out = NULL;
    if (!config->cert_file)
        return true;
    Tls *tls = g_new(Tls, 1);
    *tls = (Tls){.config = config, .mutex = PTHREAD_MUTEX_INITIALIZER};
    if (!reread(tls, err)) {
        tls_close(tls);
        return error_wrap(err, "tls");
    }
    warn_once_expired(tls);
    *out = tls;
    return true;
}

void tls_close(Tls *tls)
{
    if (tls)
        arena_free(tls->arena);
    g_free(tls);
}

TlsFiles tls_current(Tls *tls, Arena *arena)
{
    LOCK(&tls->mutex);
    if (clock_steady_us() - tls->read_us >= REREAD_US) {
        Error err;
        bool was_broken = tls->is_broken;
        tls->is_broken = !reread(tls, &err);
        if (tls->is_broken && !was_broken)
            log_warn("keeping the old certificate", LOG_TEXT("error", err.message));
    }
    warn_once_expired(tls);
    const TlsFiles *files = &tls->files;
    return (TlsFiles){arena_strdup(arena, files->chain), arena_strdup(arena, files->key),
                      files->client_ca ? arena_strdup(arena, files->client_ca) : NULL,
                      files->version};
}
