/* replay/route.c: targets, and the rules that forbid some. */
#include "replay/route.h"

#include "letter/origin_basis.h"
#include "replay/pointers.h"

static bool is_allowed(const BrokerConfig *broker, const BrokerDriver *driver, const char *queue)
{
    if (broker->replay_to.count == 0)
        return true;
    g_autoptr(Arena) arena = arena_new();
    Bytes name = bytes_of_string(broker_queue_name(arena, driver, queue));
    for (size_t i = 0; i < broker->replay_to.count; i++) {
        const char *pattern = broker->replay_to.items[i];
        if (g_str_equal(pattern, "*") ||
            bytes_match(name, broker_queue_name(arena, driver, pattern)))
            return true;
    }
    return false;
}

/* Whether a pattern takes a queue that it matches, or passes over it, the broker's `reach` tells.
 */
static bool is_drained(const BrokerConfig *broker, const BrokerDriver *driver, const char *queue)
{
    for (size_t i = 0; i < broker->drains.count; i++)
        if (!broker->drains.items[i].is_pattern &&
            driver->drain_reads(&broker->drains.items[i], queue))
            return true;
    return false;
}

bool route_is_drained(const BrokerConfig *broker, const char *queue)
{
    const BrokerDriver *driver = NULL;
    Error ignored;
    return broker_driver(broker, &driver, &ignored) && is_drained(broker, driver, queue);
}

static const BrokerConfig *broker_named(const Config *config, const char *name)
{
    bool is_the_only_one = !*name && config->brokers.count == 1;
    return is_the_only_one ? config->brokers.items : config_broker(config, name);
}

/* The `origin` of the drain that the letter came from, where the letter's own is open to doubt. */
static const char *configured_origin(const Config *config, const Letter *letter, Arena *arena)
{
    if (!letter->source || (*letter->origin->queue && !letter_origin_is_unweighed(letter)))
        return NULL;
    const BrokerConfig *broker = config_broker(config, letter->source->broker);
    const BrokerDriver *driver = NULL;
    Error ignored;
    if (!broker || !broker_driver(broker, &driver, &ignored))
        return NULL;
    const DrainConfig *drain = broker_drain_of(arena, driver, broker, letter->source->queue);
    if (!drain || !drain->origin_is_guess || !letter->message)
        return drain ? drain->origin : NULL;
    /* A pattern's origin does not hold for every letter of its queue. */
    const char *queue =
        broker_reread(arena, driver, broker, letter, (QueueLookup){0})->origin->queue;
    return drain->origin && *queue ? drain->origin : NULL;
}

const char *route_chosen_queue(const Config *config, TargetOverride override, const Letter *letter,
                               Arena *arena)
{
    return *override.queue ? override.queue : configured_origin(config, letter, arena);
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

static OmissionReason check_target(Route *route, const char *queue)
{
    Error ignored;
    if (!route->broker || !broker_driver(route->broker, &route->driver, &ignored))
        return OMISSION_REASON__OMISSION_REASON_UNKNOWN_BROKER;
    if (is_drained(route->broker, route->driver, queue))
        return OMISSION_REASON__OMISSION_REASON_TARGET_DRAINED;
    return is_allowed(route->broker, route->driver, queue)
               ? OMISSION_REASON__OMISSION_REASON_UNSPECIFIED
               : OMISSION_REASON__OMISSION_REASON_TARGET_NOT_ALLOWED;
}

/* To the same partition, and with the key that it was delivered with. */
static OmissionReason route_return(const Config *config, const Letter *letter, Arena *arena,
                                   Route *out)
{
    const Source *source = letter->source;
    if (!source)
        return OMISSION_REASON__OMISSION_REASON_NOT_DRAINED;
    if (!letter->message)
        return OMISSION_REASON__OMISSION_REASON_NO_MESSAGE;
    Origin *target = PROTO_NEW(arena, origin);
    target->broker = source->broker;
    target->queue = source->queue;
    target->exchange = source->exchange;
    target->routing_key = source->routing_key;
    if (source->partition_value_case)
        target->partition_value_case = ORIGIN__PARTITION_VALUE_PARTITION;
    target->partition = source->partition;
    *out = (Route){
        .broker = config_broker(config, source->broker), .target = target, .is_return = true};
    /* A pattern that passes it over today may take it at any time. */
    if (out->broker && config_drain(arena, out->broker, source->queue))
        return OMISSION_REASON__OMISSION_REASON_TARGET_DRAINED;
    return check_target(out, source->queue);
}

/* `queue` may be NULL, and so may the broker. */
static Origin name_choice(Arena *arena, const BrokerConfig *broker, const char *queue)
{
    Origin named = ORIGIN__INIT;
    named.queue = queue;
    const BrokerDriver *driver = NULL;
    Error ignored;
    if (queue && broker && broker_driver(broker, &driver, &ignored) && driver->name_origin)
        driver->name_origin(arena, &named);
    return named;
}

OmissionReason route_letter(const Config *config, TargetOverride override, const Letter *letter,
                            Arena *arena, Route *out)
{
    if (override.is_return)
        return route_return(config, letter, arena, out);
    if (!letter->message || letter_is_bare_pointer(config, letter, arena))
        return OMISSION_REASON__OMISSION_REASON_NO_MESSAGE;
    const Origin *origin = letter->origin;
    Route route = {.broker =
                       broker_named(config, *override.broker ? override.broker : origin->broker)};
    Origin named =
        name_choice(arena, route.broker, route_chosen_queue(config, override, letter, arena));
    const char *chosen = named.queue;
    /* A redirected letter that has died again in its target keeps its partition there. */
    bool goes_back = (!*override.queue || override.is_redirect) &&
                     route.broker == broker_named(config, origin->broker) &&
                     (!chosen || g_str_equal(chosen, origin->queue));
    bool goes_to_exchange = goes_back && letter_was_unroutable(letter);
    const char *queue = chosen ? chosen : goes_to_exchange ? origin->exchange : origin->queue;
    if (!*queue)
        return letter_origin_is_disputed(letter) ? OMISSION_REASON__OMISSION_REASON_ORIGIN_DISPUTED
                                                 : OMISSION_REASON__OMISSION_REASON_NO_ORIGIN;
    OmissionReason refusal = check_target(&route, queue);
    if (refusal)
        return refusal;
    if (broker_envelope_fault(arena, route.driver, route.broker, letter))
        return OMISSION_REASON__OMISSION_REASON_BAD_ENVELOPE;

    Origin *target = PROTO_NEW(arena, origin);
    if (goes_back)
        *target = *origin;
    if (route.driver->has_exchanges)
        target->topic = goes_to_exchange;
    target->broker = route.broker->name;
    target->queue = queue;
    if (named.partition_value_case) {
        target->partition_value_case = named.partition_value_case;
        target->partition = named.partition;
    }
    /* Wherever it goes, a dead-letter exchange may route a second death on its key. */
    target->exchange = origin->exchange;
    target->routing_key = origin->routing_key;
    if (!*origin->queue && !goes_to_exchange)
        take_route_of_death(arena, letter, target);
    route.target = target;
    *out = route;
    return OMISSION_REASON__OMISSION_REASON_UNSPECIFIED;
}

bool target_refuse_drained(const char *broker, const char *queue, Error *err)
{
    return error_set(err, ERROR_INVALID,
                     "to: dlo itself drains %s on %s, so the letters would only come back", queue,
                     broker);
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
        return target_refuse_drained(broker->name, override.queue, err);
    if (!is_allowed(broker, driver, override.queue))
        return error_set(err, ERROR_INVALID,
                         "to: the replay_to list of broker %s does not allow %s", broker->name,
                         override.queue);
    return true;
}
