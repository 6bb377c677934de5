/* broker/rabbitmq/dialects.c: what RabbitMQ itself says of a dead letter. */
#include "broker/rabbitmq/dialects.h"

#include "broker/rabbitmq/deaths.h"
#include "broker/rabbitmq/route.h"

/* On the default exchange the key is a queue, and an exchange of dlo's own leads to only one. */
static const char *queue_of_route(Arena *arena, const char *exchange, Bytes routing_key)
{
    return *exchange ? route_queue_of_exchange(exchange) : dialect_name(arena, routing_key);
}

void rabbit_interpret(Arena *arena, const Interpreter *interpreter, Letter *letter)
{
    deaths_read(arena, letter);
    const BrokerSigns signs = {
        .dialect = "rabbitmq",
        .deaths = letter->deaths,
        .death_count = letter->n_deaths,
        .has_delay_queues = true,
        .queue_of_route = queue_of_route,
    };
    uint64_t attempts = dialects_interpret(arena, interpreter, &signs, letter);
    if (attempts > 0 && *letter->origin->queue && !deaths_name_queue(letter, letter->origin->queue))
        dialects_add_death(arena, letter, attempts);
}
