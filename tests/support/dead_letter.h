/* support/dead_letter.h: a message in a dead-letter queue, written briefly, and read by a driver.
 */
#pragma once
#include "broker/driver.h"

/* Any may be NULL. In `headers` and `body`, ' stands for ". */
typedef struct {
    const char *queue;
    const char *headers; /* A JSON object. */
    const char *body;
    const char *exchange;
    const char *routing_key;
    const char *original_destination;
    /* The queues that exist, between spaces. After a name, ! is a consumer and ? is no answer. */
    const char *existing;
    const char *dialects; /* A config's text. */
    const char *known_origin;
} TestDeadLetter;

Letter *test_drain(Arena *arena, const BrokerDriver *driver, const TestDeadLetter *dead);
/* What a replay to the same broker sends. */
Message *test_replay(Arena *arena, const BrokerDriver *driver, const TestDeadLetter *dead);
/* Such as "a=1 table= .b=2", with a dot before a name for each level of depth. */
const char *test_headers_text(Arena *arena, const Message *message);
