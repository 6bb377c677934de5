/* bench/grpc_load.c: sends a file of gRPC frames as unary calls on one loopback connection.
 *
 * usage: grpc_load PORT PATH IN_FLIGHT <FILE
 * Prints the seconds taken, and fails at the first answer that is not OK. */
#include <arpa/inet.h>
#include <err.h>
#include <netinet/tcp.h>
#include <nghttp2/nghttp2.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
    FRAME_PREFIX_BYTES = 5,
    BUFFER_BYTES = 256 * 1024
};

typedef struct {
    const uint8_t *next, *end;
} Span;

typedef struct {
    Span unsent;
    bool ok;
} Call;

typedef struct {
    const char *path;
    Span requests;
    long in_flight;
} Load;

static ssize_t read_request(nghttp2_session *session, int32_t stream, uint8_t *buffer, size_t size,
                            uint32_t *flags, nghttp2_data_source *source, void *data)
{
    (void)session, (void)stream, (void)data;
    Span *unsent = source->ptr;
    if (size >= (size_t)(unsent->end - unsent->next)) {
        size = (size_t)(unsent->end - unsent->next);
        *flags |= NGHTTP2_DATA_FLAG_EOF;
    }
    memcpy(buffer, unsent->next, size);
    unsent->next += size;
    return (ssize_t)size;
}

static nghttp2_nv header(const char *name, const char *value)
{
    return (nghttp2_nv){(uint8_t *)name, (uint8_t *)value, strlen(name), strlen(value), 0};
}

static void start_call(nghttp2_session *session, Load *load)
{
    uint32_t length = 0;
    memcpy(&length, load->requests.next + 1, sizeof length);
    Call *call = calloc(1, sizeof *call);
    call->unsent.next = load->requests.next;
    call->unsent.end = load->requests.next += FRAME_PREFIX_BYTES + ntohl(length);

    const nghttp2_nv headers[] = {header(":method", "POST"),
                                  header(":scheme", "http"),
                                  header(":path", load->path),
                                  header(":authority", "127.0.0.1"),
                                  header("content-type", "application/grpc"),
                                  header("te", "trailers")};
    const nghttp2_data_provider body = {.source.ptr = &call->unsent, .read_callback = read_request};
    if (nghttp2_submit_request(session, NULL, headers, sizeof headers / sizeof *headers, &body,
                               call) < 0)
        errx(1, "cannot start a call");
    load->in_flight++;
}

static int on_header(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name,
                     size_t name_length, const uint8_t *value, size_t value_length, uint8_t flags,
                     void *data)
{
    (void)name_length, (void)value_length, (void)flags, (void)data;
    Call *call = nghttp2_session_get_stream_user_data(session, frame->hd.stream_id);
    if (strcmp((const char *)name, "grpc-status") == 0)
        call->ok = strcmp((const char *)value, "0") == 0;
    if (strcmp((const char *)name, "grpc-message") == 0 && !call->ok)
        warnx("%s", value);
    return 0;
}

static int on_close(nghttp2_session *session, int32_t stream, uint32_t error, void *data)
{
    Load *load = data;
    Call *call = nghttp2_session_get_stream_user_data(session, stream);
    if (!call->ok)
        errx(1, "a call failed (HTTP/2 error %u)", error);
    free(call);
    load->in_flight--;
    return 0;
}

static nghttp2_session *open_session(Load *load)
{
    nghttp2_session_callbacks *callbacks = NULL;
    nghttp2_session *session = NULL;
    if (nghttp2_session_callbacks_new(&callbacks) != 0)
        errx(1, "out of memory");
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_close);
    if (nghttp2_session_client_new(&session, callbacks, load) != 0 ||
        nghttp2_submit_settings(session, NGHTTP2_FLAG_NONE, NULL, 0) != 0)
        errx(1, "out of memory");
    nghttp2_session_callbacks_del(callbacks);
    return session;
}

static int connect_to(uint16_t port)
{
    const struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    const int on = 1;
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    if (connect(fd, (const struct sockaddr *)&address, sizeof address) != 0 ||
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0)
        err(1, "connecting to port %u", port);
    return fd;
}

static Span map_file(int fd)
{
    size_t size = (size_t)lseek(fd, 0, SEEK_END);
    const uint8_t *start = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, fd, 0);
    if (start == MAP_FAILED)
        err(1, "reading the requests");
    return (Span){start, start + size};
}

/* Writes all that flow control allows, then waits for the server and handles what it sent. */
static void exchange(nghttp2_session *session, FILE *connection)
{
    const uint8_t *output = NULL;
    for (ssize_t size; (size = nghttp2_session_mem_send(session, &output)) > 0;)
        fwrite(output, 1, (size_t)size, connection);
    if (fflush(connection) != 0)
        err(1, "sending");

    uint8_t input[BUFFER_BYTES];
    ssize_t size = read(fileno(connection), input, sizeof input);
    if (size <= 0 || nghttp2_session_mem_recv(session, input, (size_t)size) < 0)
        errx(1, "the connection broke");
}

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        errx(2, "usage: grpc_load PORT PATH IN_FLIGHT <FILE");
    Load load = {.path = argv[2], .requests = map_file(STDIN_FILENO)};
    long most_in_flight = strtol(argv[3], NULL, 10);
    nghttp2_session *session = open_session(&load);
    FILE *connection = fdopen(connect_to((uint16_t)strtol(argv[1], NULL, 10)), "w");
    setvbuf(connection, malloc(BUFFER_BYTES), _IOFBF, BUFFER_BYTES);

    double start_s = now_s();
    while (load.requests.next < load.requests.end || load.in_flight > 0) {
        while (load.requests.next < load.requests.end && load.in_flight < most_in_flight)
            start_call(session, &load);
        exchange(session, connection);
    }
    printf("%f\n", now_s() - start_s);
    return 0;
}
