/* broker/activemq/browse.c: the first dispatch to a browser decides. */
#include "broker/activemq/browse.h"

#include "base/clock.h"
#include "broker/activemq/openwire/dispatch.h"

typedef struct {
    uint64_t consumer;
    Fact is_empty;
} Browsing;

static void note_dispatch(AmqFrame frame, void *context)
{
    Browsing *browsing = context;
    if (frame.type != WIRE_DISPATCH || browsing->is_empty != FACT_UNKNOWN)
        return;
    g_autoptr(Arena) arena = arena_new();
    Dispatch dispatch;
    bool has_message = dispatch_read(arena, frame.fields, &dispatch);
    if (dispatch.consumer == browsing->consumer)
        browsing->is_empty = has_message ? FACT_NO : FACT_YES;
}

bool browse_is_empty(AmqLink *link, Destination queue, Fact *out, Error *err)
{
    Browsing browsing = {.consumer = link->outbox.last_command};
    Answer answer;
    *out = FACT_UNKNOWN;
    command_browse(&link->outbox, browsing.consumer, queue, 1, WIRE_ABSENT);
    if (!amq_link_call(link, note_dispatch, &browsing, &answer, err))
        return false;
    if (*answer.refusal)
        return true;
    int64_t deadline_us = clock_steady_us() + link->patience_us;
    while (browsing.is_empty == FACT_UNKNOWN && clock_steady_us() < deadline_us) {
        AmqFrame frame;
        if (!amq_link_next(link, deadline_us, &frame, err))
            return false;
        note_dispatch(frame, &browsing);
    }
    *out = browsing.is_empty;
    command_unsubscribe(&link->outbox, browsing.consumer);
    return amq_link_call(link, NULL, NULL, &answer, err);
}
