/* bench/bare_publisher.c: the least that publishing safely to RabbitMQ takes: persistent,
 * mandatory and confirmed, with no store. Prints the seconds until the last confirm.
 *
 * Usage: bare_publisher URL QUEUE <FILE. Each message in FILE ends with a NUL, and has the byte
 * 0x1f between its id, its correlation id, its body, and each header's name and value. */
#define _GNU_SOURCE
#include <amqp.h>
#include <amqp_tcp_socket.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    CHANNEL = 1,
    IN_FLIGHT = 1000,
    HEADERS_MAX = 16,
};

static amqp_connection_state_t connect_to(char *url)
{
    struct amqp_connection_info to;
    amqp_connection_state_t link = amqp_new_connection();
    if (amqp_parse_url(url, &to) || amqp_socket_open(amqp_tcp_socket_new(link), to.host, to.port))
        errx(1, "cannot connect");
    amqp_rpc_reply_t login = amqp_login(link, to.vhost, 0, AMQP_DEFAULT_FRAME_SIZE, 0,
                                        AMQP_SASL_METHOD_PLAIN, to.user, to.password);
    if (login.reply_type != AMQP_RESPONSE_NORMAL || !amqp_channel_open(link, CHANNEL) ||
        !amqp_confirm_select(link, CHANNEL))
        errx(1, "cannot open a channel");
    return link;
}

static amqp_bytes_t next_field(char **line)
{
    return amqp_cstring_bytes(strsep(line, "\x1f"));
}

static void publish(amqp_connection_state_t link, const char *queue, char *line)
{
    amqp_table_entry_t headers[HEADERS_MAX];
    amqp_basic_properties_t properties = {
        ._flags = AMQP_BASIC_MESSAGE_ID_FLAG | AMQP_BASIC_CORRELATION_ID_FLAG |
                  AMQP_BASIC_CONTENT_TYPE_FLAG | AMQP_BASIC_DELIVERY_MODE_FLAG |
                  AMQP_BASIC_HEADERS_FLAG,
        .content_type = amqp_cstring_bytes("application/json"),
        .delivery_mode = AMQP_DELIVERY_PERSISTENT,
        .headers.entries = headers,
    };
    properties.message_id = next_field(&line);
    properties.correlation_id = next_field(&line);
    amqp_bytes_t body = next_field(&line);
    while (line && properties.headers.num_entries < HEADERS_MAX) {
        amqp_table_entry_t *header = &headers[properties.headers.num_entries++];
        header->key = next_field(&line);
        header->value.kind = AMQP_FIELD_KIND_UTF8;
        header->value.value.bytes = next_field(&line);
    }
    if (amqp_basic_publish(link, CHANNEL, amqp_empty_bytes, amqp_cstring_bytes(queue), 1, 0,
                           &properties, body))
        errx(1, "cannot publish");
}

/* One classic queue confirms in order, so the highest tag says how many are done. */
static uint64_t await_confirm(amqp_connection_state_t link)
{
    amqp_frame_t frame;
    amqp_maybe_release_buffers(link);
    if (amqp_simple_wait_frame(link, &frame) || frame.payload.method.id != AMQP_BASIC_ACK_METHOD)
        errx(1, "a message was not confirmed");
    return ((amqp_basic_ack_t *)frame.payload.method.decoded)->delivery_tag;
}

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int count, char **arguments)
{
    if (count != 3)
        errx(2, "usage: bare_publisher URL QUEUE <FILE");
    amqp_connection_state_t link = connect_to(arguments[1]);
    double began_s = now_s();
    char *line = NULL;
    size_t capacity = 0;
    uint64_t sent = 0;
    uint64_t confirmed = 0;
    while (getdelim(&line, &capacity, '\0', stdin) > 0) {
        publish(link, arguments[2], line);
        for (sent++; sent - confirmed >= IN_FLIGHT;)
            confirmed = await_confirm(link);
    }
    while (confirmed < sent)
        confirmed = await_confirm(link);
    printf("%f\n", now_s() - began_s);
    return 0;
}
