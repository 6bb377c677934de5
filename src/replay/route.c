/* replay/route.c: targets, and the rules that forbid some. */
#include "replay/route.h"

static bool is_allowed(const BrokerConfig *broker, const char *queue)
{
    for (size_t i = 0; i < broker->replay_to.count; i++)
        if (bytes_match(bytes_of_string(queue), broker->replay_to.items[i]))
            return true;
    return broker->replay_to.count == 0;
}

static bool is_drained(const BrokerConfig *broker, const BrokerDriver *driver, const char *queue)
{
    for (size_t i = 0; i < broker->drains.count; i++)
        if (driver->drain_reads(&broker->drains.items[i], queue))
            return true;
    return false;
}

static const BrokerConfig *broker_named(const Config *config, const char *name)
{
    bool is_the_only_one = !*name && config->brokers.count == 1;
    return is_the_only_one ? config->brokers.items : config_broker(config, name);
}

/* No queue took it, and an alternate exchange caught it. */
static bool was_unroutable(const Letter *letter)
{
    return !*letter->origin->queue && *letter->origin->exchange &&
           letter->failure->reason == REASON__REASON_UNDELIVERABLE;
}

/* The operator chose a queue for a letter without an origin. The broker may know the way there. */
static void take_route_of_death(Arena *arena, const Letter *letter, Origin *target)
{
    for (size_t i = letter->n_deaths; i-- > 0;) {
        const Death *death = letter->deaths[i];
        if (bytes_is(death->queue, target->queue) && death->n_routing_keys > 0) {
            target->exchange = dialect_name(arena, death->exchange);
            target->routing_key = death->routing_keys[0];
        }
    }
}

OmissionReason route_letter(const Config *config, TargetOverride override, const Letter *letter,
                            Arena *arena, Route *out)
{
    const Origin *origin = letter->origin;
    const char *queue = *override.queue ? override.queue : origin->queue;
    Route route = {.broker =
                       broker_named(config, *override.broker ? override.broker : origin->broker)};
    Error ignored;
    if (!letter->message)
        return OMISSION_REASON__OMISSION_REASON_NO_MESSAGE;
    bool goes_back = !*override.queue && route.broker == broker_named(config, origin->broker);
    bool goes_to_exchange = goes_back && was_unroutable(letter);
    if (goes_to_exchange)
        queue = origin->exchange;
    if (!*queue)
        return OMISSION_REASON__OMISSION_REASON_NO_ORIGIN;
    if (!route.broker || !broker_driver(route.broker, &route.driver, &ignored))
        return OMISSION_REASON__OMISSION_REASON_UNKNOWN_BROKER;
    if (!is_allowed(route.broker, queue))
        return OMISSION_REASON__OMISSION_REASON_TARGET_NOT_ALLOWED;
    if (is_drained(route.broker, route.driver, queue))
        return OMISSION_REASON__OMISSION_REASON_TARGET_DRAINED;

    Origin *target = PROTO_NEW(arena, origin);
    if (goes_back)
        *target = *origin;
    if (route.driver->has_exchanges)
        target->topic = goes_to_exchange;
    target->broker = route.broker->name;
    target->queue = queue;
    /* Wherever it goes, a dead-letter exchange may route a second death on its key. */
    target->exchange = origin->exchange;
    target->routing_key = origin->routing_key;
    if (!*origin->queue && !goes_to_exchange)
        take_route_of_death(arena, letter, target);
    route.target = target;
    *out = route;
    return OMISSION_REASON__OMISSION_REASON_UNSPECIFIED;
}

bool target_override_check(const Config *config, TargetOverride override, const char *fallback,
                           Error *err)
{
    const BrokerConfig *broker =
        broker_named(config, *override.broker ? override.broker : fallback);
    if (*override.broker && !broker)
        return error_set(err, ERROR_INVALID, "broker: the config has no broker named \"%s\"",
                         override.broker);
    if (!broker || !*override.queue)
        return true;
    const BrokerDriver *driver = NULL;
    if (!broker_driver(broker, &driver, err))
        return false;
    if (is_drained(broker, driver, override.queue))
        return error_set(err, ERROR_INVALID,
                         "to: dlo itself drains %s on %s, so the letters would only come back",
                         override.queue, broker->name);
    if (!is_allowed(broker, override.queue))
        return error_set(err, ERROR_INVALID,
                         "to: the replay_to list of broker %s does not allow %s", broker->name,
                         override.queue);
    return true;
}
