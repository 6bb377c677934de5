/* replay/run/sender.c: a window's letters, by broker, after a last look for hazards. */
#include "replay/run/sender.h"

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

/* The plan may be old, or a rule's, which asks no broker. A parcel with a hazard fails. */
static bool check_hazards(Publishers *publishers, const BrokerDriver *driver, Window *window,
                          Parcel *parcel, Error *err)
{
    const Reach *reach = NULL;
    if (!publishers_reach(publishers, parcel->target, &reach, err))
        return false;
    OmissionReason hazard =
        hazard_of_target(reach, parcel->letter, parcel->target, window->accepted);
    parcel->way_back_waived = reach->no_way_back != NULL;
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
static bool publish_to(const BrokerConfig *broker, Publishers *publishers, TargetDepths *depths,
                       Window *window, Error *err)
{
    Parcel **parcels = ARENA_NEW(window->arena, Parcel *, window->chunk.count);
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
        if (delivery->parcel.outcome == OUTCOME_UNSENT)
            parcels[count++] = &delivery->parcel;
    }
    return batches_publish(depths, publisher, window, parcels, count, err) ||
           error_wrap(err, "broker %s", broker->name);
}

bool sender_send(Publishers *publishers, TargetDepths *depths, Window *window, Error *err)
{
    bool reached = true;
    for (size_t i = 0; i < window->chunk.count && reached; i++) {
        const BrokerConfig *broker = window->deliveries[i].broker;
        if (broker && window->chunk.items[i].held)
            reached = publish_to(broker, publishers, depths, window, err);
    }
    window_read_outcomes(window);
    return reached;
}
