/* broker/dialects/names.h: what the name of a queue or an exchange says of its purpose. Pure. */
#pragma once
#include "base/bytes.h"

typedef enum {
    SAYS_DEAD = 1 << 0,        /* A broker or a framework puts dead letters there: orders.dlq */
    SAYS_PARKED = 1 << 1,      /* An application does: orders.errors */
    SAYS_UNROUTABLE = 1 << 2,  /* An alternate exchange does. */
    SAYS_DELAY = 1 << 3,       /* Messages wait there, and go on when they expire: orders.retry */
    SAYS_MAYBE_DELAY = 1 << 4, /* orders.ttl, orders_5m */
} NameSense;

/* The senses of the words of `name`, apart from those at its start that `beside` starts with too:
 * beside flight.delay.dlq, the name flight.delay says nothing. */
unsigned name_says(Bytes name, Bytes beside);
/* The queue that a dead-letter queue is named after, as orders.dlq and DLQ.orders are; or empty. */
Bytes name_stem(Bytes dead_letter_queue);
/* The queue that a delay queue is named after, as orders-retry and orders.wait.5s are; or empty. */
Bytes name_before_delay(Bytes name);
/* The same for a name that only may be a delay queue's, as orders_5m. */
Bytes name_before_any_delay(Bytes name);
/* False for an empty `start`. */
bool name_starts_with(Bytes name, Bytes start);
/* Empty for a name of one word. */
Bytes name_before_last_word(Bytes name);

/* Whether `name` has a word of the application's own that `other` lacks. ship.dlq.v2 has one beside
 * pay, and none beside q.ship.eu. */
bool name_points_away(Bytes name, Bytes other);
/* Whether it names a delay or dead-letter queue of `queue`, as pay.retry.5s does for pay.queue. */
bool name_serves(Bytes name, Bytes queue);
