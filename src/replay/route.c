/* replay/route.c: targets, and the rules that forbid some. */
#include "replay/route.h"

#include "letter/origin_basis.h"
#include "replay/pointers.h"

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

/* The `origin` of the drain that the letter came from, where the letter's own is open to doubt. */
static const char *configured_origin(const Config *config, const Letter *letter)
{
    if (!letter->source || (*letter->origin->queue && !letter_origin_is_unweighed(letter)))
        return NULL;
    const BrokerConfig *broker = config_broker(config, letter->source->broker);
    const BrokerDriver *driver = NULL;
    Error ignored;
    if (!broker || !broker_driver(broker, &driver, &ignored))
        return NULL;
    for (size_t i = 0; i < broker->drains.count; i++) {
        const DrainConfig *drain = &broker->drains.items[i];
        if (drain->origin && driver->drain_reads(drain, letter->source->queue))
            return drain->origin;
    }
    return NULL;
}

const char *route_chosen_queue(const Config *config, TargetOverride override, const Letter *letter)
{
    return *override.queue ? override.queue : configured_origin(config, letter);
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
    if (!letter->message || letter_is_bare_pointer(config, letter, arena))
        return OMISSION_REASON__OMISSION_REASON_NO_MESSAGE;
    const Origin *origin = letter->origin;
    Route route = {.broker =
                       broker_named(config, *override.broker ? override.broker : origin->broker)};
    const char *chosen = route_chosen_queue(config, override, letter);
    bool goes_back = !*override.queue && route.broker == broker_named(config, origin->broker) &&
                     (!chosen || g_str_equal(chosen, origin->queue));
    bool goes_to_exchange = goes_back && letter_was_unroutable(letter);
    const char *queue = chosen ? chosen : goes_to_exchange ? origin->exchange : origin->queue;
    Error ignored;
    if (!*queue)
        return letter_origin_is_disputed(letter) ? OMISSION_REASON__OMISSION_REASON_ORIGIN_DISPUTED
                                                 : OMISSION_REASON__OMISSION_REASON_NO_ORIGIN;
    if (!route.broker || !broker_driver(route.broker, &route.driver, &ignored))
        return OMISSION_REASON__OMISSION_REASON_UNKNOWN_BROKER;
    if (!is_allowed(route.broker, queue))
        return OMISSION_REASON__OMISSION_REASON_TARGET_NOT_ALLOWED;
    if (is_drained(route.broker, route.driver, queue))
        return OMISSION_REASON__OMISSION_REASON_TARGET_DRAINED;
    if (broker_envelope_fault(arena, route.driver, route.broker, letter))
        return OMISSION_REASON__OMISSION_REASON_BAD_ENVELOPE;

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
