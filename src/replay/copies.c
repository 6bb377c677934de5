/* replay/copies.c: every queue that may be a letter's own, under every name of its broker. */
#include "replay/copies.h"

#include "broker/sameness.h"
#include "replay/redirects.h"

bool copy_check_request(const PlanReplayRequest *request, Error *err)
{
    if (request->copy && request->return_to_source)
        return error_set(err, ERROR_INVALID, "give either --copy or --return, not both");
    return !request->copy || *request->to ||
           error_set(err, ERROR_INVALID, "--copy needs --to QUEUE, the queue that gets the copies");
}

/* A letter that names no broker may be from any. */
static bool leads_to(const Config *config, const Route *route, const char *broker,
                     const char *queue)
{
    g_autoptr(Arena) arena = arena_new();
    if (!queue ||
        !g_str_equal(broker_queue_name(arena, route->driver, queue), route->target->queue))
        return false;
    const BrokerConfig *named = config_broker(config, broker);
    return !*broker || (named && brokers_are_same(named, route->broker));
}

bool copy_goes_to_origin(const Config *config, const Letter *letter, const Route *route)
{
    g_autoptr(Arena) arena = arena_new();
    const char *broker = letter->origin->broker;
    const TargetOverride none = {.broker = "", .queue = ""};
    for (size_t i = 0; letter->source && i < letter->source->n_origin_candidates; i++)
        if (leads_to(config, route, broker, letter->source->origin_candidates[i]->queue))
            return true;
    FirstMatch found = redirect_find(config, none, letter);
    for (size_t i = 0; found.truth != TRUTH_NO && i < config->redirects.count; i++) {
        const RedirectConfig *redirect = &config->redirects.items[i];
        if ((found.truth == TRUTH_UNKNOWN || i == found.index) &&
            leads_to(config, route, redirect->broker ? redirect->broker : broker, redirect->to))
            return true;
    }
    return leads_to(config, route, broker, letter->origin->queue) ||
           leads_to(config, route, broker, route_chosen_queue(config, none, letter, arena));
}
