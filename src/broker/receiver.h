/* broker/receiver.h: a connection that drains share, and what it hands to the supervisor. */
#pragma once
#include "broker/dialects/interpret.h"
#include "config/config.h"
#include "letter/drain_memory.h"
#include "letter/identity/arrival.h"

typedef struct BrokerDriver BrokerDriver;

typedef enum {
    SUBSCRIPTION_NONE,
    SUBSCRIPTION_STARTING,
    SUBSCRIPTION_LIVE,
    SUBSCRIPTION_FINISHED, /* It gives no more, and what it gave can still be acknowledged. */
    /* In these two the broker takes back what was not acknowledged. */
    SUBSCRIPTION_FAILING, /* The driver is finding out why. */
    SUBSCRIPTION_FAILED,
} SubscriptionState;

/* One drain on a receiver. The caller keeps it until it is unsubscribed or the receiver closed. */
typedef struct {
    DrainConfig drain;
    StreamPosition position; /* Where the store has left off, should the queue be a stream. */
    SubscriptionState state;
    Error failure;
    void *own; /* The driver's. */
} Subscription;

/* The first member of a driver's own state. */
typedef struct {
    const BrokerDriver *driver;
    const BrokerConfig *broker; /* A reload may replace it, but not its URL or options. */
    Interpreter interpreter;    /* Without a drain's `origin`. */
    size_t capacity;            /* In subscriptions; a broker may allow fewer than the driver. */
    size_t waiting_bytes;       /* Read from the broker, and not yet received. */
    /* After an error: the subscription that it was about, if it was about one. */
    Subscription *culprit;
} Receiver;

/* What it takes to acknowledge one message. */
typedef struct {
    Subscription *subscription;
    void *receipt; /* The driver's own, in the batch's arena. */
    /* NULL unless the store keeps the position in place of the broker. */
    const StreamPosition *position;
} Ticket;

/* Messages that stay on the broker until they are acknowledged, each drain's in order. Each letter
 * has `source`, and `origin.broker`; `origin.queue` is empty when the origin is not known. */
typedef struct {
    Arrival *arrivals;
    Ticket *tickets; /* One for each arrival. */
    size_t count;
} Batch;

typedef struct {
    size_t letters;
    size_t bytes;    /* The batch ends with the letter that passes this. */
    int64_t wait_us; /* For the first letter; then only what has already come is taken. */
} BatchLimits;

void batch_add(Arena *arena, Batch *batch, Arrival arrival, Ticket ticket);

bool subscription_is_lost(const Subscription *subscription);
void subscription_fail(Subscription *subscription, const Error *why);
void subscription_fail_with(Subscription *subscription, const char *format, ...)
    G_GNUC_PRINTF(2, 3);
Interpreter subscription_interpreter(const Subscription *subscription, const Receiver *receiver);

/* When to ask the broker about a queue again, so that many drains do not keep it busy. */
int64_t receiver_next_question_us(size_t subscription_count);
