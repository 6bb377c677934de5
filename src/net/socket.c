/* net/socket.c: a non-blocking socket behind OpenSSL's BIO, with or without TLS. */
#include "net/socket.h"

#include "base/clock.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <unistd.h>

enum {
    READ_BYTES = 128 << 10,
    /* A buffer that one large message made larger than this is not kept. */
    BUFFER_BYTES_KEPT = 4 << 20,
};

struct Socket {
    const char *peer;
    int descriptor;
    BIO *stream;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(SSL_CTX, SSL_CTX_free)

static bool wait_for_any(struct pollfd *wanted, size_t count, int64_t deadline_us)
{
    for (int64_t left_us; (left_us = deadline_us - clock_steady_us()) > 0;)
        if (poll(wanted, count, (int)(left_us / MILLISECOND_US) + 1) > 0)
            return true;
    return false;
}

static bool wait_for(int descriptor, short event, int64_t deadline_us)
{
    return wait_for_any(&(struct pollfd){.fd = descriptor, .events = event}, 1, deadline_us);
}

/* After a call that OpenSSL wants repeated. TLS may have to read in order to write. */
static bool wait_to_retry(const Socket *socket, int64_t deadline_us)
{
    return wait_for(socket->descriptor, BIO_should_write(socket->stream) ? POLLOUT : POLLIN,
                    deadline_us);
}

/* Gives 0, or the error's number. */
static int connect_to(const struct addrinfo *address, int64_t deadline_us, int *out)
{
    int descriptor = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (descriptor < 0)
        return errno;
    int failure = connect(descriptor, address->ai_addr, address->ai_addrlen) == 0 ? 0 : errno;
    if (failure == EINPROGRESS) {
        failure = ETIMEDOUT;
        if (wait_for(descriptor, POLLOUT, deadline_us))
            getsockopt(descriptor, SOL_SOCKET, SO_ERROR, &failure, &(socklen_t){sizeof failure});
    }
    if (failure) {
        close(descriptor);
        return failure;
    }
    setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    *out = descriptor;
    return 0;
}

static bool open_tcp(const Endpoint *endpoint, int64_t deadline_us, Socket *socket, Error *err)
{
    g_autofree char *port = g_strdup_printf("%d", endpoint->port);
    struct addrinfo *addresses = NULL;
    if (getaddrinfo(endpoint->host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM},
                    &addresses) != 0)
        return error_set(err, ERROR_UNAVAILABLE, "no such host");
    int failure = ENOENT;
    for (const struct addrinfo *each = addresses; each && failure; each = each->ai_next)
        failure = connect_to(each, deadline_us, &socket->descriptor);
    freeaddrinfo(addresses);
    if (failure)
        return error_set(err, ERROR_UNAVAILABLE, "%s", g_strerror(failure));
    socket->stream = BIO_new_socket(socket->descriptor, BIO_CLOSE);
    return true;
}

static bool start_tls(const TlsFiles *files, const char *host, int64_t deadline_us, Socket *socket,
                      Error *err)
{
    g_autoptr(SSL_CTX) context = SSL_CTX_new(TLS_client_method());
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    if (!tls_configure_client(context, files, host, err))
        return false;

    SSL *tls = NULL;
    socket->stream = BIO_push(BIO_new_ssl(context, true), socket->stream);
    BIO_get_ssl(socket->stream, &tls);
    SSL_set_mode(tls, SSL_MODE_ENABLE_PARTIAL_WRITE);
    if (!g_hostname_is_ip_address(host))
        SSL_set_tlsext_host_name(tls, host);
    while (BIO_do_handshake(socket->stream) <= 0) {
        long verdict = SSL_get_verify_result(tls);
        if (verdict != X509_V_OK)
            return error_set(err, ERROR_UNAVAILABLE,
                             "its certificate is not trusted: %s (see option cacertfile)",
                             X509_verify_cert_error_string(verdict));
        if (!BIO_should_retry(socket->stream) || !wait_to_retry(socket, deadline_us))
            return error_set(
                err, ERROR_UNAVAILABLE,
                "TLS failed (is this the TLS port, and does it want option certfile?)");
    }
    return true;
}

bool socket_open(const char *peer, const Endpoint *endpoint, const TlsFiles *tls,
                 int64_t deadline_us, Socket **out, Error *err)
{
    g_autoptr(Socket) socket = g_new0(Socket, 1);
    socket->peer = peer;
    if (!open_tcp(endpoint, deadline_us, socket, err) ||
        (tls && !start_tls(tls, endpoint->host, deadline_us, socket, err)))
        return false;
    *out = g_steal_pointer(&socket);
    return true;
}

static bool lost(const Socket *socket, Error *err)
{
    return error_set(err, ERROR_UNAVAILABLE, "the connection to %s was lost", socket->peer);
}

bool socket_read(Socket *socket, int64_t deadline_us, GString *into, Error *err)
{
    size_t filled = into->len;
    g_string_set_size(into, filled + READ_BYTES);
    int count = 0;
    do
        count = BIO_read(socket->stream, into->str + filled, READ_BYTES);
    while (count <= 0 && BIO_should_retry(socket->stream) && wait_to_retry(socket, deadline_us));
    g_string_truncate(into, filled + (size_t)MAX(count, 0));
    return count > 0 || BIO_should_retry(socket->stream) || lost(socket, err);
}

void socket_wait_for_any(Socket *const *sockets, size_t count, int64_t deadline_us)
{
    g_autofree struct pollfd *wanted = g_new0(struct pollfd, count);
    for (size_t i = 0; i < count; i++)
        wanted[i] = (struct pollfd){.fd = sockets[i]->descriptor, .events = POLLIN};
    wait_for_any(wanted, count, deadline_us);
}

bool socket_write(Socket *socket, Bytes bytes, int64_t patience_us, Error *err)
{
    while (bytes.len > 0) {
        size_t count = 0;
        if (BIO_write_ex(socket->stream, bytes.data, MIN(bytes.len, INT32_MAX), &count))
            bytes = bytes_slice(bytes, count, bytes.len);
        else if (!BIO_should_retry(socket->stream))
            return lost(socket, err);
        else if (!wait_to_retry(socket, clock_steady_us() + patience_us))
            return error_set(err, ERROR_UNAVAILABLE, "%s stopped taking what dlo sends",
                             socket->peer);
    }
    return true;
}

void socket_abandon(Socket *socket)
{
    setsockopt(socket->descriptor, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1},
               sizeof(struct linger));
}

void socket_close(Socket *socket)
{
    if (!socket)
        return;
    BIO_free_all(socket->stream);
    /* What is left in the thread's queue would be blamed on its next connection. */
    ERR_clear_error();
    g_free(socket);
}

void socket_trim_buffer(GString **buffer, size_t count)
{
    GString *old = *buffer;
    if (count == 0 || old->allocated_len <= BUFFER_BYTES_KEPT) {
        g_string_erase(old, 0, (gssize)count);
        return;
    }
    *buffer = g_string_new_len(old->str + count, (gssize)(old->len - count));
    g_string_free(old, true);
}
