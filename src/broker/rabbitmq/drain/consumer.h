/* broker/rabbitmq/drain/consumer.h: one drain's talk with RabbitMQ, moved on by each frame that
 * comes for it. An error is the connection's: the drain's own go into its Subscription. */
#pragma once
#include "broker/rabbitmq/drain/channels.h"
#include "broker/rabbitmq/drain/errand.h"

typedef enum {
    CONSUMER_WAITING,   /* For its turn to start. */
    CONSUMER_FINDING,   /* Does the queue exist? */
    CONSUMER_DETECTING, /* Is it a stream? */
    CONSUMER_RESUMING,  /* It is, and an errand must find where to go on. */
    CONSUMER_SUBSCRIBING,
    CONSUMER_READING,
    CONSUMER_CANCELLING,
    CONSUMER_CANCELLED,
    CONSUMER_EXPLAINING, /* RabbitMQ has cancelled it, and gives no reason. */
} ConsumerPhase;

typedef struct {
    Subscription *subscription;
    const char *broker;
    const RabbitSettings *settings;
    ChannelPair *channels;
    ConsumerPhase phase;
    int64_t phase_us; /* When that began. */
    Stream *stream;   /* NULL for any other kind of queue. */
    Delivery *partial;
    GQueue whole; /* Of Delivery. */
    size_t unacknowledged;
    uint64_t tag_to_ack;
    int64_t busy_us; /* When a message last came or was acknowledged. */
    QueueFacts facts;
    bool counts_deliveries; /* The queue has shown that it is a quorum queue. */
    bool is_asking;
    int64_t next_ask_us;
} Consumer;

Consumer *consumer_new(Subscription *subscription, const char *broker,
                       const RabbitSettings *settings);
void consumer_free(Consumer *consumer);
/* Of one that is waiting, and has been given its channels. */
MUST_USE bool consumer_start(Consumer *consumer, size_t consumer_count, Error *err);
/* RabbitMQ is working on its subscription, and has not taken unusually long over it. */
bool consumer_is_starting(const Consumer *consumer);

/* Asks about the queue when that is due; the answer comes among the deliveries. `is_caught_up`
 * says that no answer is waiting to be read, so that one can be called overdue. */
MUST_USE bool consumer_tend(Consumer *consumer, size_t consumer_count, bool is_caught_up,
                            Error *err);
/* A message that it completes is added to `whole`. */
MUST_USE bool consumer_take_frame(Consumer *consumer, const amqp_frame_t *frame, Error *err);
/* NULL when it has none to give. */
Errand *consumer_start_errand(Consumer *consumer);
MUST_USE bool consumer_take_errand(Consumer *consumer, const ErrandResult *result, Error *err);
MUST_USE bool consumer_cancel(Consumer *consumer, Error *err);
void consumer_inspect(const Consumer *consumer, Arena *arena, QueueFacts *out);
