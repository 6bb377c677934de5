/* broker/rabbitmq/nacks.c: AMQP does not name a queue's process, so its behaviour must tell. */
#include "broker/rabbitmq/nacks.h"

/* Nothing leaves a queue that nobody reads, so every message in it can be accounted for. */
static bool holds_only_what_it_confirmed(const NackEvidence *evidence)
{
    const QueueFacts *before = &evidence->before;
    const QueueFacts *after = &evidence->after;
    return before->consumers == 0 && after->consumers == 0 && !evidence->had_room_later &&
           after->depth == before->depth + evidence->confirmed;
}

bool nacks_were_refusals(const NackEvidence *evidence)
{
    /* The channel nacks for a quorum queue only what it never sent; after a crash it resends. */
    if (evidence->is_quorum)
        return true;
    /* A crash would have nacked the earlier publish as well. */
    if (evidence->outlived_nack)
        return evidence->after.depth >= 0;
    return evidence->after.depth > 0 &&
           (evidence->nacked_again || holds_only_what_it_confirmed(evidence));
}
