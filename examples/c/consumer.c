/* consumer.c: a RabbitMQ consumer that tells dlo of failed payments, and of replays it makes. */
#include "report.h"

#include <amqp_tcp_socket.h>
#include <stdlib.h>

static bool pay(amqp_bytes_t body, GError **error)
{
    g_autofree char *text = g_strndup(body.len ? body.bytes : "", body.len);
    guint64 cents;
    if (!g_ascii_string_to_unsigned(text, 10, 0, G_MAXINT32, &cents, error))
        return false;
    g_printerr("paid %" G_GUINT64_FORMAT "\n", cents);
    return true;
}

static void require(bool done, const char *what)
{
    if (!done) {
        g_printerr("cannot %s\n", what);
        exit(1); /* The broker keeps whatever was not acknowledged. */
    }
}

int main(void)
{
    char *queue = getenv("QUEUE");
    g_autofree char *url = g_strdup(getenv("AMQP_URL"));
    struct amqp_connection_info to;
    require(queue && url && amqp_parse_url(url, &to) == 0, "read QUEUE and AMQP_URL");
    amqp_connection_state_t amqp = amqp_new_connection();
    require(amqp_socket_open(amqp_tcp_socket_new(amqp), to.host, to.port) == 0, "connect");
    amqp_rpc_reply_t reply = amqp_login(amqp, to.vhost, 0, AMQP_DEFAULT_FRAME_SIZE, 0,
                                        AMQP_SASL_METHOD_PLAIN, to.user, to.password);
    require(reply.reply_type == AMQP_RESPONSE_NORMAL, "log in");
    require(amqp_channel_open(amqp, 1) && amqp_basic_qos(amqp, 1, 0, 100, false) &&
                amqp_basic_consume(amqp, 1, amqp_cstring_bytes(queue), amqp_empty_bytes, false,
                                   false, false, amqp_empty_table),
            "consume");
    for (;;) {
        amqp_envelope_t delivery;
        g_autoptr(GError) error = NULL;
        reply = amqp_consume_message(amqp, &delivery, NULL, 0);
        require(reply.reply_type == AMQP_RESPONSE_NORMAL, "receive");
        if (pay(delivery.message.body, &error))
            confirm(&delivery);
        else
            require(report(queue, &delivery, error), "report to dlo");
        require(amqp_basic_ack(amqp, 1, delivery.delivery_tag, false) == 0, "acknowledge");
        amqp_destroy_envelope(&delivery);
        amqp_maybe_release_buffers(amqp);
    }
}
