/* broker/rabbitmq/nacks.h: what a nack proves. Pure.
 * A full queue nacks what it refuses. A classic queue that crashes nacks all that it had not yet
 * confirmed, although it may have stored or delivered it. It is back within moments, and RabbitMQ
 * subscribes its consumers again, so neither an answer nor a consumer shows that it never died. */
#pragma once
#include "broker/driver.h"

/* What was seen of one queue around a run of publishes, some of which it nacked. */
typedef struct {
    bool is_quorum;
    QueueFacts before;
    QueueFacts after; /* Once every publish was answered. */
    int64_t confirmed;
    /* A publish was still unanswered when a later one was nacked, and was then confirmed. */
    bool outlived_nack;
    /* It confirmed a message that was published after a nacked one, and was no smaller. */
    bool had_room_later;
    /* The run before ended in nacks too; it then answered, and nacked the very next message. */
    bool nacked_again;
} NackEvidence;

/* True when the queue has none of the nacked messages. Otherwise they are in doubt. */
bool nacks_were_refusals(const NackEvidence *evidence);
