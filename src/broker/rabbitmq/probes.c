/* broker/rabbitmq/probes.c: requests with an invalid argument, and removals of what is not there.
 * None publishes, since an alarm would then block the connection, and with it a plan. */
#include "broker/rabbitmq/probes.h"

#include "broker/rabbitmq/stream/peek.h"

#include <string.h>

/* The key of a binding that nobody makes. */
#define UNBOUND_KEY "dlo.permission-check"

/* Neither of the arguments that are given this way takes a boolean. */
static amqp_table_entry_t invalid_argument(const char *name)
{
    return (amqp_table_entry_t){amqp_cstring_bytes(name), {.kind = AMQP_FIELD_KIND_BOOLEAN}};
}

/* Does nothing once there is a refusal. */
static bool ask_permission(Link *link, amqp_method_number_t method, void *arguments,
                           const char **refusal, Error *err)
{
    const void *answer = NULL;
    if (*refusal)
        return true;
    if (!link_call(link, CHANNEL_SPARE, method, arguments, &answer, err))
        return false;
    if (!answer && link->refusal.code == AMQP_ACCESS_REFUSED)
        *refusal = link->refusal.text;
    return true;
}

/* Needs the rights to write to `destination` and to read `source`, in that order. */
static bool ask_to_write(Link *link, const char *destination, const char *source,
                         const char **refusal, Error *err)
{
    amqp_exchange_unbind_t unbind = {.destination = amqp_cstring_bytes(destination),
                                     .source = amqp_cstring_bytes(source),
                                     .routing_key = amqp_cstring_bytes(UNBOUND_KEY)};
    return ask_permission(link, AMQP_EXCHANGE_UNBIND_METHOD, &unbind, refusal, err);
}

bool probe_own_exchange(Link *link, const char *exchange, const char *queue, const char **refusal,
                        Error *err)
{
    amqp_table_entry_t argument = invalid_argument("alternate-exchange");
    amqp_exchange_declare_t declare = {.exchange = amqp_cstring_bytes(exchange),
                                       .type = amqp_cstring_bytes("fanout"),
                                       .arguments = {1, &argument}};
    /* Unbinding needs the same rights as binding. */
    amqp_queue_unbind_t unbind = {.queue = amqp_cstring_bytes(queue),
                                  .exchange = declare.exchange,
                                  .routing_key = amqp_cstring_bytes(UNBOUND_KEY)};
    *refusal = NULL;
    return ask_permission(link, AMQP_QUEUE_UNBIND_METHOD, &unbind, refusal, err) &&
           ask_to_write(link, exchange, exchange, refusal, err) &&
           ask_permission(link, AMQP_EXCHANGE_DECLARE_METHOD, &declare, refusal, err);
}

bool probe_default_exchange(Link *link, bool *may_publish, Error *err)
{
    /* Permissions call it amq.default. A refusal that names it is about the right to write. */
    const char *refusal = NULL;
    if (!ask_to_write(link, "amq.default", UNBOUND_KEY, &refusal, err))
        return false;
    *may_publish = !refusal || !strstr(refusal, "'amq.default'");
    return true;
}

bool probe_queue_type(Link *link, const char *queue, QueueType *out, Error *err)
{
    /* A stream refuses a consumer that has no prefetch count. The other types refuse a stream's
     * argument, and say what they are. */
    amqp_table_entry_t argument = invalid_argument("x-stream-offset");
    amqp_basic_consume_t consume = {.queue = amqp_cstring_bytes(queue),
                                    .arguments = {1, &argument}};
    const void *answer = NULL;
    *out = QUEUE_OTHER;
    /* A broker without streams would ignore the argument, and deliver messages. */
    if (!rabbit_is_at_least(link, 3, 9))
        return true;
    if (!link_call(link, CHANNEL_SPARE, AMQP_BASIC_CONSUME_METHOD, &consume, &answer, err))
        return false;
    if (answer)
        return link_close_channel(link, CHANNEL_SPARE, err);
    if (g_str_has_prefix(link->refusal.text, "PRECONDITION_FAILED - consumer prefetch count"))
        *out = QUEUE_STREAM;
    else if (g_str_has_suffix(link->refusal.text, "of queue type rabbit_quorum_queue"))
        *out = QUEUE_QUORUM;
    return true;
}

bool probe_exchange_exists(Link *link, const char *exchange, Fact *out, Error *err)
{
    amqp_exchange_declare_t declare = {.exchange = amqp_cstring_bytes(exchange),
                                       .type = amqp_cstring_bytes("direct"),
                                       .passive = true};
    const void *answer = NULL;
    *out = FACT_NO;
    if (!link_is_queue_name(bytes_of_string(exchange)))
        return true;
    if (!link_call(link, CHANNEL_SPARE, AMQP_EXCHANGE_DECLARE_METHOD, &declare, &answer, err))
        return false;
    if (answer || link->refusal.code != AMQP_NOT_FOUND)
        *out = answer ? FACT_YES : FACT_UNKNOWN;
    return true;
}

/* The end of "inequivalent arg 'type' for exchange ...: received 'direct' but current is 'topic'".
 * A long refusal is cut short. */
static const char *current_value(const char *refusal)
{
    static const char before[] = " but current is ";
    const char *found = g_strrstr(refusal, before);
    return found ? found + strlen(before) : "";
}

static bool differs_in(const Link *link, const char *argument)
{
    g_autofree char *start =
        g_strdup_printf("PRECONDITION_FAILED - inequivalent arg '%s'", argument);
    return g_str_has_prefix(link->refusal.text, start);
}

bool probe_alternate_exchange(Link *link, const char *exchange, Fact *out, Error *err)
{
    /* Each refusal names the first setting that differs, and the arguments are compared last. */
    enum {
        ASKS_MAX = 4
    };
    g_autoptr(Arena) arena = arena_new();
    amqp_table_entry_t argument = invalid_argument("alternate-exchange");
    amqp_exchange_declare_t declare = {.exchange = amqp_cstring_bytes(exchange),
                                       .type = amqp_cstring_bytes("topic"),
                                       .durable = true,
                                       .arguments = {1, &argument}};
    *out = FACT_UNKNOWN;
    for (int ask = 0; ask < ASKS_MAX && link_is_queue_name(bytes_of_string(exchange)); ask++) {
        const void *answer = NULL;
        if (!link_call(link, CHANNEL_SPARE, AMQP_EXCHANGE_DECLARE_METHOD, &declare, &answer, err))
            return false;
        const char *current = answer ? "" : current_value(link->refusal.text);
        if (!*current)
            break;
        if (differs_in(link, "alternate-exchange")) {
            *out = strchr(current, '\'') ? FACT_YES : FACT_NO; /* Or it is "none". */
            break;
        }
        if (differs_in(link, "type"))
            declare.type = amqp_cstring_bytes(
                g_strstrip(g_strdelimit(arena_strdup(arena, current), "'", ' ')));
        declare.durable ^= differs_in(link, "durable");
        declare.auto_delete ^= differs_in(link, "auto_delete");
    }
    return true;
}
