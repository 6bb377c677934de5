/* broker/look.h: reading what waits in a dead-letter queue, and leaving all of it there. */
#pragma once
#include "config/config.h"
#include "letter/letter.h"

/* What looking does to a queue, in sentences for the operator. */
typedef struct {
    const char *text;
    bool may_lose; /* A message could be dropped, or the queue's order change. */
} LookPrice;

typedef struct Look Look;
struct Look {
    const BrokerConfig *broker;
    DrainConfig drain;
    uint64_t limit; /* In messages; at least 1. */
    /* Either ends the look by failing. The first is called before the price is paid. The second
     * gets each letter as a drain would make it, and must not keep it. */
    bool (*agree)(Look *look, LookPrice price, Error *err);
    bool (*take)(Look *look, const Letter *letter, Error *err);

    uint64_t seen;
    /* The driver sets these. */
    int64_t waiting;        /* -1 when the broker does not tell. */
    bool has_more;          /* The limit left messages unread. */
    const char *blind_spot; /* Why there may be messages that it was not shown; or NULL. */
};

MUST_USE bool look_show(Look *look, const Letter *letter, Error *err);
bool look_is_full(const Look *look);
/* How many to read of a part of the queue, so that each part gets its share of the limit.
 * `unread_size` is that of this part and of all later ones together. */
uint64_t look_share(const Look *look, uint64_t size, uint64_t unread_size);
