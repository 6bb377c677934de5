/* broker/rabbitmq/amqp/dial.c: TCP, TLS and the login, with errors that say what to check. */
#include "broker/rabbitmq/amqp/dial.h"

#include "base/clock.h"
#include "broker/rabbitmq/amqp/table.h"

#include <amqp_ssl_socket.h>
#include <amqp_tcp_socket.h>
#include <openssl/ssl.h>

#define CONNECT_TIMEOUT_US (10 * SECOND_US)

struct timeval timeval_of(int64_t duration_us)
{
    return (struct timeval){duration_us / SECOND_US, duration_us % SECOND_US};
}

/* The library refuses a bad certificate, but does not say what was wrong with it. */
static int note_flaw(int is_sound, X509_STORE_CTX *check)
{
    const SSL *tls = X509_STORE_CTX_get_ex_data(check, SSL_get_ex_data_X509_STORE_CTX_idx());
    int *flaw = SSL_CTX_get_app_data(SSL_get_SSL_CTX(tls));
    if (!is_sound && flaw)
        *flaw = X509_STORE_CTX_get_error(check);
    return is_sound;
}

static bool prepare_tls(amqp_socket_t *socket, const RabbitSettings *settings, const char *host,
                        Error *err)
{
    SSL_CTX *context = amqp_ssl_socket_get_context(socket);
    SSL_CTX_set_verify(context, SSL_CTX_get_verify_mode(context), note_flaw);
    /* OpenSSL checks the name along with the chain. The library's own check knows no addresses. */
    amqp_ssl_socket_set_verify_hostname(socket, false);
    return tls_configure_client(context, &settings->tls_files, host, err);
}

static const char *explain(int status, bool tls)
{
    switch (status) {
    case AMQP_STATUS_HOSTNAME_RESOLUTION_FAILED:
        return "no such host";
    case AMQP_STATUS_TIMEOUT:
        return "no answer in time";
    case AMQP_STATUS_SOCKET_ERROR:
    case AMQP_STATUS_CONNECTION_CLOSED:
        return "the connection was refused or dropped";
    case AMQP_STATUS_SSL_CONNECTION_FAILED:
    case AMQP_STATUS_SSL_ERROR:
        return "TLS failed (is this the TLS port, and does it want option certfile?)";
    case AMQP_STATUS_BAD_AMQP_DATA:
    case AMQP_STATUS_INCOMPATIBLE_AMQP_VERSION:
        return tls ? "it does not speak AMQP 0-9-1"
                   : "it does not speak AMQP 0-9-1 (a TLS port needs amqps://)";
    default:
        return amqp_error_string2(status);
    }
}

static amqp_table_entry_t flag_entry(const char *name)
{
    return (amqp_table_entry_t){amqp_cstring_bytes(name),
                                {.kind = AMQP_FIELD_KIND_BOOLEAN, .value.boolean = true}};
}

static bool log_in(amqp_connection_state_t state, const RabbitSettings *settings, const char *name,
                   int heartbeat_s, Error *err)
{
    /* Without these, an alarm and a deleted queue would both be silence. */
    amqp_table_entry_t capabilities[] = {flag_entry("connection.blocked"),
                                         flag_entry("consumer_cancel_notify")};
    amqp_table_entry_t entries[] = {
        {amqp_cstring_bytes("connection_name"),
         {.kind = AMQP_FIELD_KIND_UTF8, .value.bytes = amqp_cstring_bytes(name)}},
        {amqp_cstring_bytes("capabilities"),
         {.kind = AMQP_FIELD_KIND_TABLE,
          .value.table = {G_N_ELEMENTS(capabilities), capabilities}}},
    };
    /* RabbitMQ ignores an external login's name, but the library cannot send an empty one. */
    const char *user = settings->external_auth ? "-" : settings->user;
    amqp_rpc_reply_t reply = amqp_login_with_properties(
        state, settings->vhost, AMQP_DEFAULT_MAX_CHANNELS, AMQP_DEFAULT_FRAME_SIZE, heartbeat_s,
        &(amqp_table_t){G_N_ELEMENTS(entries), entries},
        settings->external_auth ? AMQP_SASL_METHOD_EXTERNAL : AMQP_SASL_METHOD_PLAIN, user,
        settings->password);
    if (reply.reply_type == AMQP_RESPONSE_NORMAL)
        return true;
    if (reply.reply_type != AMQP_RESPONSE_SERVER_EXCEPTION ||
        reply.reply.id != AMQP_CONNECTION_CLOSE_METHOD)
        return error_set(err, ERROR_UNAVAILABLE, "%s", explain(reply.library_error, settings->tls));

    const amqp_connection_close_t *close = reply.reply.decoded;
    if (close->reply_code == AMQP_ACCESS_REFUSED)
        return error_set(err, ERROR_UNAVAILABLE, "the login was refused (check the %s)",
                         settings->external_auth ? "client certificate" : "user and password");
    return error_set(err, ERROR_UNAVAILABLE, "%.*s", BYTES_FORMAT(from_amqp(close->reply_text)));
}

static bool dial_host(amqp_connection_state_t state, const RabbitSettings *settings,
                      const Endpoint *endpoint, const char *name, int heartbeat_s, Error *err)
{
    amqp_socket_t *socket = settings->tls ? amqp_ssl_socket_new(state) : amqp_tcp_socket_new(state);
    if (!socket)
        return error_set(err, ERROR_INTERNAL, "cannot make a socket");
    if (settings->tls && !prepare_tls(socket, settings, endpoint->host, err))
        return false;

    struct timeval timeout = timeval_of(MIN(settings->timeout_us, CONNECT_TIMEOUT_US));
    amqp_set_handshake_timeout(state, &timeout);
    amqp_set_rpc_timeout(state, &timeout);
    int flaw = X509_V_ERR_UNSPECIFIED;
    if (settings->tls)
        SSL_CTX_set_app_data(amqp_ssl_socket_get_context(socket), &flaw);
    int status = amqp_socket_open_noblock(socket, endpoint->host, endpoint->port, &timeout);
    if (settings->tls)
        SSL_CTX_set_app_data(amqp_ssl_socket_get_context(socket), NULL);
    if (status == AMQP_STATUS_SSL_PEER_VERIFY_FAILED)
        return error_set(err, ERROR_UNAVAILABLE,
                         "its certificate is not trusted for this host: %s (see option cacertfile)",
                         X509_verify_cert_error_string(flaw));
    if (status != AMQP_STATUS_OK)
        return error_set(err, ERROR_UNAVAILABLE, "%s", explain(status, settings->tls));
    return log_in(state, settings, name, heartbeat_s, err);
}

bool rabbit_dial(const RabbitSettings *settings, const char *name, int heartbeat_s,
                 amqp_connection_state_t *out, Error *err)
{
    g_autoptr(GString) failures = g_string_new(NULL);
    for (size_t i = 0; i < settings->url.endpoint_count; i++) {
        const Endpoint *endpoint = &settings->url.endpoints[i];
        amqp_connection_state_t state = amqp_new_connection();
        if (!state)
            g_error("no memory for a connection to RabbitMQ");
        if (dial_host(state, settings, endpoint, name, heartbeat_s, err)) {
            *out = state;
            return true;
        }
        amqp_destroy_connection(state);
        g_string_append_printf(failures, "%s%s: %s", i > 0 ? "; " : "", endpoint->text,
                               err->message);
    }
    return error_set(err, ERROR_UNAVAILABLE, "cannot connect to RabbitMQ at %s", failures->str);
}
