/* broker/activemq/artemis.h: what Artemis tells only through its management address. It leaves the
 * _AMQ_ORIG_* properties out of what it sends over OpenWire. */
#pragma once
#include "broker/activemq/link.h"
#include "broker/activemq/openwire/dispatch.h"
#include "broker/activemq/subscribers.h"
#include "broker/driver.h"

/* It has a connection of its own, made when it is first needed. */
typedef struct Artemis Artemis;
Artemis *artemis_new(const AmqSettings *settings);
void artemis_free(Artemis *artemis);

/* What it has told of one consumer's messages. Zeroed at first. */
typedef struct {
    /* The messages in delivery when last asked, in order, and how many of them have been shown. */
    struct json_t *delivering;
    size_t shown;
    size_t messages_until_listing;
    int64_t last_shown; /* Its id in the journal. */
} ArtemisListing;
void artemis_listing_clear(ArtemisListing *listing);

/* Adds those properties to a message that `consumer` was sent and has not acknowledged; each must
 * be shown once, in order. Without the right to ask, it gives the dispatch a defect. */
MUST_USE bool artemis_recover_origin(Artemis *artemis, ArtemisListing *listing,
                                     const AmqLink *consumer, const char *queue, Arena *arena,
                                     Dispatch *dispatch, Error *err);
/* An operation that takes a JSON array and gives JSON. `*out` is NULL when it failed, or dlo may
 * not ask. */
MUST_USE bool artemis_ask_queue(Artemis *artemis, const char *queue, const char *operation,
                                const char *arguments, struct json_t **out, Error *err);
/* Leaves as it was whatever it may not ask. */
MUST_USE bool artemis_inspect(Artemis *artemis, Destination destination, QueueFacts *facts,
                              Error *err);

/* What decides whether a queue gets a message that is sent to it. */
typedef struct {
    Fact exists; /* FACT_UNKNOWN when dlo may not ask. */
    bool is_multicast;
    const char *filter; /* "" when it has none. */
} ArtemisQueue;
MUST_USE bool artemis_describe_queue(Artemis *artemis, const char *queue, Arena *arena,
                                     ArtemisQueue *out, Error *err);
/* The queues of a multicast address. For an anycast one it names none, and `out->unknown` says only
 * whether a divert is known to copy its messages. */
MUST_USE bool artemis_subscribers(Artemis *artemis, Destination address, Arena *arena,
                                  Subscribers *out, Error *err);
