/* bench/listener.c: the drain's baseline, which inserts, commits and acks one message at a time.
 * Usage: listener PORT QUEUE DATABASE_URL MESSAGES */
#include <amqp.h>
#include <amqp_tcp_socket.h>
#include <err.h>
#include <libpq-fe.h>
#include <stdlib.h>

/* As Spring's listener has it, so that the next message is always at hand. */
#define PREFETCH 250

static void check(amqp_rpc_reply_t reply, const char *action)
{
    if (reply.reply_type != AMQP_RESPONSE_NORMAL)
        errx(1, "%s failed", action);
}

static amqp_connection_state_t subscribe(int port, const char *queue)
{
    amqp_connection_state_t broker = amqp_new_connection();
    if (amqp_socket_open(amqp_tcp_socket_new(broker), "127.0.0.1", port) != AMQP_STATUS_OK)
        errx(1, "connecting to RabbitMQ failed");
    check(amqp_login(broker, "/", 0, AMQP_DEFAULT_FRAME_SIZE, 0, AMQP_SASL_METHOD_PLAIN, "guest",
                     "guest"),
          "login");
    amqp_channel_open(broker, 1);
    amqp_basic_qos(broker, 1, 0, PREFETCH, 0);
    amqp_basic_consume(broker, 1, amqp_cstring_bytes(queue), amqp_empty_bytes, 0, 0, 0,
                       amqp_empty_table);
    check(amqp_get_rpc_reply(broker), "subscribing");
    return broker;
}

static void check_command(PGconn *store, PGresult *result)
{
    if (PQresultStatus(result) != PGRES_COMMAND_OK)
        errx(1, "%s", PQerrorMessage(store));
    PQclear(result);
}

static amqp_bytes_t text_header(const amqp_table_t *headers, const char *name)
{
    amqp_table_entry_t wanted = {.key = amqp_cstring_bytes(name)};
    for (int i = 0; i < headers->num_entries; i++)
        if (amqp_table_entry_cmp(&headers->entries[i], &wanted) == 0)
            return headers->entries[i].value.value.bytes;
    errx(1, "a message has no header %s", name);
}

static void insert(PGconn *store, const amqp_message_t *message)
{
    const amqp_basic_properties_t *properties = &message->properties;
    const amqp_bytes_t fields[] = {
        properties->message_id,
        text_header(&properties->headers, "x-original-routingKey"),
        properties->correlation_id,
        message->body,
        text_header(&properties->headers, "x-exception-message"),
        text_header(&properties->headers, "x-exception-stacktrace"),
    };
    enum {
        COUNT = sizeof fields / sizeof *fields
    };
    const char *values[COUNT];
    int lengths[COUNT];
    int binary[COUNT];
    for (int i = 0; i < COUNT; i++) {
        values[i] = fields[i].bytes;
        lengths[i] = (int)fields[i].len;
        binary[i] = 1;
    }
    check_command(store, PQexecPrepared(store, "", COUNT, values, lengths, binary, 0));
}

int main(int argc, char **argv)
{
    if (argc != 5)
        errx(2, "usage: listener PORT QUEUE DATABASE_URL MESSAGES");
    PGconn *store = PQconnectdb(argv[3]);
    check_command(store, PQprepare(store, "",
                                   "INSERT INTO dead_letter (idempotency_key, message_id, queue, "
                                   "correlation_id, body, error_text, stack_trace) "
                                   "VALUES ($1, $1, $2, $3, $4, $5, $6)",
                                   0, NULL));
    amqp_connection_state_t broker = subscribe((int)strtol(argv[1], NULL, 10), argv[2]);
    for (long left = strtol(argv[4], NULL, 10); left > 0; left--) {
        amqp_envelope_t envelope;
        amqp_maybe_release_buffers(broker);
        check(amqp_consume_message(broker, &envelope, NULL, 0), "receiving");
        insert(store, &envelope.message);
        amqp_basic_ack(broker, 1, envelope.delivery_tag, 0);
        amqp_destroy_envelope(&envelope);
    }
    check(amqp_connection_close(broker, AMQP_REPLY_SUCCESS), "closing");
    PQfinish(store);
    return 0;
}
