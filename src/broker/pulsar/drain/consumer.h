/* broker/pulsar/drain/consumer.h: dlo's consumer of one partition. It never waits: it puts commands
 * in the outboxes, is told the answers, and follows its topic from broker to broker. */
#pragma once
#include "broker/pulsar/drain/assembly.h"
#include "broker/pulsar/drain/letters.h"

/* What the consumers of one receiver share. */
typedef struct {
    PulsarCluster *cluster;
    const char *name;  /* As the broker shows them. */
    const char *store; /* Its id. */
    GHashTable *by_id;
    uint64_t last_id;
    GQueue ready; /* Of PulsarParcel. */
    size_t ready_bytes;
    size_t chunk_bytes;
    /* How long the receiver has waited for the brokers, with nothing to read. What is late is late
     * by this clock, which stands still while dlo itself is behind. */
    int64_t waited_us;
    int64_t admin_rests_until_us; /* After the admin API has failed. */
} PulsarConsumers;

typedef enum {
    CONSUMER_RESTING,
    CONSUMER_SEARCHING,
    CONSUMER_SUBSCRIBING,
    CONSUMER_LIVE,
} PulsarConsumerState;

typedef struct {
    PulsarPartition partition; /* First, so that it sorts as one. */
    PulsarConsumers *all;
    Subscription *subscription;
    char *name; /* Of the partition. */
    PulsarAssembly *assembly;

    PulsarConsumerState state;
    /* New each time it subscribes, and 0 between: what came before is delivered again. */
    uint64_t id;
    PulsarSearch search; /* Its link and its open request, also after the search. */
    int64_t asked_us;    /* By `waited_us`. */
    int64_t due_us;      /* Of the next attempt or, when it is live, the next question. */
    unsigned failures;
    Error trouble; /* Its code is 0 unless the last attempt failed. */
    int64_t trouble_since_us;
    bool is_stuck;   /* The trouble is with a message, and subscribing does not end it. */
    bool is_barred;  /* The subscription is another store's, so it does not try. */
    char *too_large; /* Names a message that was left on the broker; or NULL. */

    /* Since it subscribed. */
    bool may_read;   /* It asks for no message until its drain has seen whose subscription it is. */
    bool is_standby; /* Another consumer of the subscription gets the messages. */
    uint64_t used_permits;
    size_t unsettled;     /* Parcels that are ready or handed on, and not acknowledged. */
    int64_t handed;       /* Entries that became letters. */
    int64_t acked;        /* Of those. */
    int64_t acked_at_ask; /* When it last asked for the backlog. */
    int64_t known;        /* Entries that were handed on or waited then; -1 before the answer. */
} PulsarConsumer;

PulsarConsumer *pulsar_consumer_new(PulsarConsumers *all, Subscription *subscription,
                                    PulsarPartition partition);
/* The broker takes back what was not acknowledged. */
void pulsar_consumer_free(PulsarConsumer *consumer);
/* NULL for one that has gone, or has subscribed again. */
PulsarConsumer *pulsar_consumer_of(const PulsarConsumers *all, uint64_t id);

/* Does what is due. */
void pulsar_consumer_tend(PulsarConsumer *consumer);
/* The answer to the request in its `search`. */
void pulsar_consumer_take_answer(PulsarConsumer *consumer, const PulsarCommand *answer);
void pulsar_consumer_take_message(PulsarConsumer *consumer, PulsarFrame frame);
/* The broker has closed it, as when its topic moves. */
void pulsar_consumer_take_closing(PulsarConsumer *consumer);
/* It starts again after a pause, and shows `why` as its problem until it has got further. */
void pulsar_consumer_fail(PulsarConsumer *consumer, const Error *why);
/* It empties `places`, an array of PulsarPlace. */
void pulsar_consumer_ack(PulsarConsumer *consumer, GArray *places);

/* Entries that have not become letters; -1 when that is not known. */
int64_t pulsar_consumer_backlog(const PulsarConsumer *consumer);
/* Why it leaves messages unread, or NULL. */
const char *pulsar_consumer_problem(const PulsarConsumer *consumer);
