/* broker/driver.h: what a kind of broker must do for dlo.
 * A Receiver or a Publisher belongs to one thread at a time. Every call has a deadline. */
#pragma once
#include "broker/dialects/interpret.h"
#include "config/config.h"
#include "job/hazard.h"
#include "letter/drain_memory.h"
#include "letter/identity/arrival.h"

typedef struct BrokerDriver BrokerDriver;

/* Each is the first member of a driver's own state. */
typedef struct {
    const BrokerDriver *driver;
} Receiver;
typedef struct {
    const BrokerDriver *driver;
} Publisher;

/* Messages that stay on the broker until they are acknowledged. Each letter has `source`, and
 * `origin.broker`; `origin.queue` is empty when the origin is not known. */
typedef struct {
    Arrival *arrivals;
    size_t count;
    void *receipt; /* The driver's own, in the batch's arena. */
    /* Where the store keeps the position in place of the broker: that of the last message. */
    const StreamPosition *position;
} Batch;

typedef struct {
    size_t letters;
    size_t bytes;    /* The batch ends with the letter that passes this. */
    int64_t wait_us; /* For the first letter; then only what has already come is taken. */
} BatchLimits;

typedef enum {
    OUTCOME_UNSENT,    /* It was not handed to the broker, and may be tried again. */
    OUTCOME_CONFIRMED, /* The broker took it and routed it. */
    OUTCOME_FAILED,    /* The broker does not have it, and would answer the same again. */
    OUTCOME_IN_DOUBT,  /* It was sent, and no answer came. */
} Outcome;

/* One message to publish. */
typedef struct {
    const Letter *letter; /* As it is stored. */
    /* Its origin, or what the operator chose: then without a partition, a consumer or `topic`. */
    const Origin *target;
    /* After `prepare`, repairs and the replay mark. */
    const Message *message;
    /* The operator accepted that `reach` found no way back. Otherwise it needs one. */
    bool way_back_waived;
    Outcome outcome;
    const char *reason; /* Why it failed or is in doubt. */
    bool target_full;   /* It failed because the target takes no more for now. */
} Publication;

typedef enum {
    FACT_UNKNOWN,
    FACT_NO,
    FACT_YES
} Fact;

/* What a broker can tell of a queue or a topic. A count that it cannot tell is -1. */
typedef struct {
    Fact exists;
    int64_t depth;     /* Messages that no consumer has taken yet. */
    int64_t consumers; /* For a drained queue, dlo's own among them. */
    /* Sentences for the operator that only this kind of broker has reason for. */
    const char **warnings;
    size_t warning_count;
    /* Why a drain leaves all or some of its messages unread, with the remedy; or NULL. */
    const char *problem;
} QueueFacts;

struct BrokerDriver {
    const char *name;
    const char *schemes[3]; /* Of its URLs; ends with NULL. */
    const char *replay_header;
    const char *for_header; /* Names the consumer that failed, where others get the message too. */
    /* A full target may confirm a message, and drop an older one to make room. */
    bool may_evict;
    /* A target with `topic` is an exchange, which routes on the target's key. */
    bool has_exchanges;
    /* Replays go by origin partition and offset, and not by age. */
    bool ordered_by_offset;
    BrokerKind kind; /* Which dialects it has. */

    /* Checks the URL, the options and the drains' names, without the network. */
    bool (*check_config)(const BrokerConfig *broker, Error *err);
    /* Whether that drain reads `queue`. */
    bool (*drain_reads)(const DrainConfig *drain, const char *queue);

    /* Fills the origin, failure and deaths of a letter that has only its message and source. */
    void (*interpret)(Arena *arena, const Interpreter *interpreter, Letter *letter);

    /* `memory` outlives the receiver, and may be refreshed between calls. */
    bool (*receiver_open)(const BrokerConfig *broker, const DrainConfig *drain,
                          const DrainMemory *memory, Receiver **out, Error *err);
    /* An empty batch is not an error. More may be received before earlier batches are acknowledged;
     * they are acknowledged in order. After an error the receiver can only be closed. */
    bool (*receive)(Receiver *receiver, BatchLimits limits, Arena *arena, Batch *out, Error *err);
    bool (*ack)(Receiver *receiver, const Batch *batch, Error *err);
    /* Called a few times a second while the store is slow or down: keeps the connection and what
     * it holds, and gives nothing back to the broker. */
    bool (*hold)(Receiver *receiver, Error *err);
    /* Of the drained queues together. `depth` is the drain's backlog. */
    bool (*receiver_inspect)(Receiver *receiver, Arena *arena, QueueFacts *out, Error *err);
    /* The broker delivers again whatever was not acknowledged. */
    void (*receiver_close)(Receiver *receiver);
    /* What `receiver_inspect` would tell, without taking a message: for doctor. `memory` is NULL
     * when the store cannot be read. */
    bool (*inspect_drain)(const BrokerConfig *broker, const DrainConfig *drain,
                          const DrainMemory *memory, Arena *arena, QueueFacts *out, Error *err);

    /* For broker_prepare. Changes `message`, a shallow copy of the letter's that is already without
     * bookkeeping headers: drops its expiry, and maps it when it came from another kind of broker.
     */
    void (*prepare)(Arena *arena, const BrokerConfig *broker, const Letter *letter,
                    Message *message, TextList *losses);

    bool (*publisher_open)(const BrokerConfig *broker, Publisher **out, Error *err);
    /* Publishes in order, pipelined, and gives every publication its outcome; one bad publication
     * does not fail the others. It never sends twice what the broker may have. False means that the
     * broker is out of reach: the outcomes still count, and the publisher can only be closed. A
     * publisher may lie idle for any time between calls. */
    bool (*publish)(Publisher *publisher, Publication *publications, size_t count, Arena *arena,
                    Error *err);
    /* Creates nothing. */
    bool (*inspect)(Publisher *publisher, const Origin *target, Arena *arena, QueueFacts *out,
                    Error *err);
    /* For a target that tells no depth, and is not known to be missing. It may be NULL. */
    bool (*is_empty)(Publisher *publisher, const Origin *target, Fact *out, Error *err);
    /* Who would get what is sent to the target, and whether it could come back. The answer holds
     * for every target of that name on which `target_has_own_key` agrees. It leaves nothing behind
     * on the broker. It may be NULL, where no target has a hazard. */
    bool (*reach)(Publisher *publisher, const Origin *target, Arena *arena, TargetReach *out,
                  Error *err);
    /* Gives a drained letter the record that it points to, as a drain does. It may be NULL. */
    bool (*follow_pointer)(Publisher *publisher, Arena *arena, Letter *letter, Error *err);
    void (*publisher_close)(Publisher *publisher);
};

/* By the scheme of the broker's URL. */
MUST_USE bool broker_driver(const BrokerConfig *broker, const BrokerDriver **out, Error *err);
/* By the properties that the message has; RabbitMQ's if it has none. */
const BrokerDriver *broker_driver_of_message(const Message *message);
/* The option `timeout`, in microseconds. */
MUST_USE bool broker_read_timeout(const Option *option, int64_t *out, Error *err);
Presence presence_in(const QueueFacts *facts);
/* `drain` may be NULL. It points into `arena` and the config. */
Interpreter broker_interpreter(Arena *arena, const BrokerDriver *driver, const BrokerConfig *broker,
                               const DrainConfig *drain, QueueLookup lookup);
/* A stored letter as a drain of that broker would read it now. It must have a message and a source,
 * and the new letter shares memory with it. */
Letter *broker_reread(Arena *arena, const BrokerDriver *driver, const BrokerConfig *broker,
                      const Letter *stored, QueueLookup lookup);
/* The letter's message, which it must have, as this broker should get it: restored by the driver's
 * dialects, or by those of every driver for a letter from another broker, and without the broker's
 * `strip_headers`. It may share memory with the letter. Adds a sentence to
 * `losses` for each kind of thing that cannot be carried. */
Message *broker_prepare(Arena *arena, const BrokerDriver *driver, const BrokerConfig *broker,
                        const Letter *letter, TextList *losses);
/* Why broker_prepare cannot take the message out of its envelope, or NULL. */
const char *broker_envelope_fault(Arena *arena, const BrokerDriver *driver,
                                  const BrokerConfig *broker, const Letter *letter);
/* Unless `losses` has that sentence already. */
void broker_add_loss(Arena *arena, TextList *losses, const char *sentence);
/* For a broker without JMS: adds to `losses` what becomes of the message's JMS parts, its group id
 * aside. */
void broker_name_jms_losses(Arena *arena, const Message *message, TextList *losses);

void receiver_close(Receiver *receiver);
void publisher_close(Publisher *publisher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Receiver, receiver_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Publisher, publisher_close)
