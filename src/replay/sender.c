/* replay/sender.c: one call of a driver's publish for each broker in a window. */
#include "replay/sender.h"

#include "base/failpoint.h"
#include "letter/replay_mark.h"

bool sender_connect(Publishers *publishers, const Window *window, Error *err)
{
    for (size_t i = 0; i < window->chunk.count; i++) {
        const BrokerConfig *broker = window->deliveries[i].broker;
        Publisher *publisher = NULL;
        if (broker && !publishers_get(publishers, broker, &publisher, err))
            return false;
    }
    return true;
}

static bool publish(Publisher *publisher, Parcel *parcels, size_t count, Arena *arena, Error *err)
{
    if (FAILPOINT("replay.publish", ERROR_UNAVAILABLE, err))
        return false;
    bool reached = publisher->driver->publish(publisher, parcels, count, arena, err);
    if (!FAILPOINT("replay.confirm", ERROR_IN_DOUBT, err))
        return reached;
    for (size_t i = 0; i < count; i++) {
        parcels[i].outcome = OUTCOME_IN_DOUBT;
        parcels[i].reason = "the confirm was lost";
    }
    return false;
}

/* The plan may be old, or a rule's, which asks no broker. A parcel with a hazard fails. */
static bool check_hazards(Publishers *publishers, const BrokerDriver *driver, Window *window,
                          Parcel *parcel, Error *err)
{
    const Reach *reach = NULL;
    if (!publishers_reach(publishers, parcel->target, &reach, err))
        return false;
    OmissionReason hazard =
        hazard_of_target(reach, parcel->letter, parcel->target, window->accepted);
    if (hazard) {
        parcel->outcome = OUTCOME_FAILED;
        parcel->reason = omission_text_for(window->arena, hazard, reach, parcel->target);
    } else if (reach_fans_out(reach, parcel->letter, parcel->target)) {
        Message *addressed = arena_copy(window->arena, parcel->message, sizeof(Message));
        replay_mark_address(window->arena, addressed, driver->for_header,
                            parcel->letter->origin->consumer);
        parcel->message = addressed;
    }
    return true;
}

/* Takes the broker's deliveries off the window's list, whatever becomes of them. */
static bool publish_to(const BrokerConfig *broker, Publishers *publishers, Window *window,
                       Error *err)
{
    Parcel *parcels = ARENA_NEW(window->arena, Parcel, window->chunk.count);
    Delivery **sources = ARENA_NEW(window->arena, Delivery *, window->chunk.count);
    size_t count = 0;
    Publisher *publisher = NULL;
    if (!publishers_get(publishers, broker, &publisher, err))
        return false;
    for (size_t i = 0; i < window->chunk.count; i++) {
        Delivery *delivery = &window->deliveries[i];
        if (delivery->broker != broker || !window->chunk.items[i].held)
            continue;
        delivery->broker = NULL;
        if (!check_hazards(publishers, publisher->driver, window, &delivery->parcel, err))
            return false;
        if (delivery->parcel.outcome == OUTCOME_UNSENT) {
            sources[count] = delivery;
            parcels[count++] = delivery->parcel;
        }
    }
    bool reached = count == 0 || publish(publisher, parcels, count, window->arena, err);
    bool all_tried = true;
    for (size_t i = 0; i < count; i++) {
        sources[i]->parcel = parcels[i];
        all_tried &= parcels[i].outcome != OUTCOME_UNSENT;
    }
    if (!reached)
        return error_wrap(err, "broker %s", broker->name);
    /* Nothing may overtake them. */
    return all_tried ||
           error_set(err, ERROR_UNAVAILABLE, "broker %s did not take every letter", broker->name);
}

bool sender_send(Publishers *publishers, Window *window, Error *err)
{
    bool reached = true;
    for (size_t i = 0; i < window->chunk.count && reached; i++) {
        const BrokerConfig *broker = window->deliveries[i].broker;
        if (broker && window->chunk.items[i].held)
            reached = publish_to(broker, publishers, window, err);
    }
    window_read_outcomes(window);
    return reached;
}
