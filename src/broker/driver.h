/* broker/driver.h: what a kind of broker must do for dlo.
 * A Receiver or a Publisher belongs to one thread at a time. Every call has a deadline. */
#pragma once
#include "broker/look.h"
#include "broker/receiver.h"
#include "job/capacity.h"
#include "job/hazard.h"

/* The first member of a driver's own state. */
typedef struct {
    const BrokerDriver *driver;
} Publisher;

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
    bool is_return; /* To the letter's dead-letter queue. */
    bool is_copy;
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
    int partitions;    /* Of a topic that has them; else 0. */
    /* Sentences for the operator that only this kind of broker has reason for. */
    const char **warnings;
    size_t warning_count;
    /* Why a drain leaves all or some of its messages unread, with the remedy; or NULL. */
    const char *problem;
} QueueFacts;

typedef struct {
    DrainConfig *items;
    size_t count;
} DrainList;

/* A queue that a pattern matches. */
typedef struct {
    const DrainConfig *drain;
    const char *passed_over; /* Why it is not drained, as a clause; or NULL. */
} PatternMatch;

/* A way in which a queue can lose messages. */
typedef struct {
    const char *queue;
    const char *text;
    const char *fix;
} QueueFlaw;

/* What a broker tells of all its queues. */
typedef struct {
    size_t queue_count;
    PatternMatch *matches;
    size_t match_count;
    QueueFlaw *flaws;
    size_t flaw_count;
    const char *blind_spot; /* What dlo cannot see there, with the remedy; or NULL. */
} Survey;

struct BrokerDriver {
    const char *name;
    const char *schemes[3]; /* Of its URLs; ends with NULL. */
    uint16_t ports[2];      /* The default for each of them. */
    const char *replay_header;
    const char *copy_header;
    const char *for_header; /* Names the consumer that failed, where others get the message too. */
    const char *return_header;
    /* What a return leaves out: headers that the dead-letter queue wrote as it delivered, and those
     * that the broker would act on. `*` is any text. */
    TextList delivery_headers;
    /* A full target may confirm a message, and drop an older one to make room. */
    bool may_evict;
    /* A target with `topic` is an exchange, which routes on the target's key. */
    bool has_exchanges;
    /* Replays go by origin partition and offset, and not by age. */
    bool ordered_by_offset;
    size_t drains_per_receiver;
    BrokerKind kind; /* Which dialects it has. */

    /* Checks the URL, the options and the drains' names, without the network. */
    bool (*check_config)(const BrokerConfig *broker, Error *err);
    /* Whether that drain reads `queue`. */
    bool (*drain_reads)(const DrainConfig *drain, const char *queue);
    /* Both are NULL unless the broker has patterns that cannot be subscribed to. `find_drains`
     * gives a drain for each queue that any of them stands for now. `drained` are the broker's
     * queues that this process drains. It may take long. */
    bool (*is_pattern)(const DrainConfig *drain);
    bool (*find_drains)(const BrokerConfig *broker, TextList drained, Arena *arena, DrainList *out,
                        Error *err);
    /* For doctor, of a broker with patterns or `management`. It may be NULL. */
    bool (*survey)(const BrokerConfig *broker, TextList drained, Arena *arena, Survey *out,
                   Error *err);

    /* Both are NULL where a queue has one name. The first spells `queue` as origins and targets
     * have it, and takes a partition out of it. The second does so for a report, and makes it say
     * what the drained copy of its message will. */
    void (*name_origin)(Arena *arena, Origin *origin);
    void (*complete_report)(Arena *arena, Letter *letter);
    /* Fills the origin, failure and deaths of a letter that has only its message and source. */
    void (*interpret)(Arena *arena, const Interpreter *interpreter, Letter *letter);

    /* Connects, for drains that are yet to come. `memory` outlives the receiver, and may be
     * refreshed between calls. Its functions below fail only for trouble with the connection, after
     * which it can only be closed. The trouble of one drain goes into its Subscription, and none of
     * them waits for one drain's queue. */
    bool (*receiver_open)(const BrokerConfig *broker, const DrainMemory *memory, Receiver **out,
                          Error *err);
    /* Begins. The subscription becomes live, or fails, in this call or a later one. */
    bool (*subscribe)(Receiver *receiver, Subscription *subscription, Error *err);
    /* Asks for no more messages on a live subscription, which then becomes finished. */
    bool (*finish)(Receiver *receiver, Subscription *subscription, Error *err);
    /* Once it is finished or has failed. The broker takes back what was not acknowledged. A driver
     * whose subscriptions end only with the receiver has neither this nor `finish`. */
    bool (*unsubscribe)(Receiver *receiver, Subscription *subscription, Error *err);
    /* From all live subscriptions, of which none can starve another. An empty batch is not an
     * error. More may be received before earlier messages are acknowledged. */
    bool (*receive)(Receiver *receiver, BatchLimits limits, Arena *arena, Batch *out, Error *err);
    /* Each subscription's in order and without a gap, and none of a lost one. */
    bool (*ack)(Receiver *receiver, const Ticket *tickets, size_t count, Error *err);
    /* Called a few times a second while the store is slow or down: keeps the connection and what
     * it holds, and gives nothing back to the broker. It may read `room_bytes` further ahead. */
    bool (*hold)(Receiver *receiver, size_t room_bytes, Error *err);
    /* Of a live subscription's queues together, once a second. `depth` is the drain's backlog. */
    bool (*receiver_inspect)(Receiver *receiver, Subscription *subscription, Arena *arena,
                             QueueFacts *out, Error *err);
    /* The broker delivers again whatever was not acknowledged. */
    void (*receiver_close)(Receiver *receiver);
    /* What `receiver_inspect` would tell, without taking a message: for doctor. `memory` is NULL
     * when the store cannot be read. */
    bool (*inspect_drain)(const BrokerConfig *broker, const DrainConfig *drain,
                          const DrainMemory *memory, Arena *arena, QueueFacts *out, Error *err);

    /* Takes no message, and creates nothing. ERROR_NOT_FOUND when there is no such queue. */
    bool (*look)(Look *look, Error *err);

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
    /* These two are only for a broker with `management`, and may tell what it said half a minute
     * ago. While that API is down they tell what it said last, or nothing. */
    TargetLimits (*limits)(Publisher *publisher, const Origin *target, Arena *arena);
    /* After `reach`: why a second death of the letter there would come to no drain; or NULL. It
     * lasts until the next call on the publisher. The function may be NULL too. */
    const char *(*dead_end)(Publisher *publisher, const Letter *letter, const Origin *target);
    void (*publisher_close)(Publisher *publisher);
};

/* By the scheme of the broker's URL. */
MUST_USE bool broker_driver(const BrokerConfig *broker, const BrokerDriver **out, Error *err);
/* By the properties that the message has; RabbitMQ's if it has none. */
const BrokerDriver *broker_driver_of_message(const Message *message);
/* The drain that reads the queue, or NULL. For one of dlo's own patterns it is made in `arena`. */
const DrainConfig *broker_drain_of(Arena *arena, const BrokerDriver *driver,
                                   const BrokerConfig *broker, const char *queue);
/* As origins and targets spell it. */
const char *broker_queue_name(Arena *arena, const BrokerDriver *driver, const char *queue);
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
/* As broker_prepare, for a return: as it came from the dead-letter queue. */
Message *broker_prepare_return(Arena *arena, const BrokerDriver *driver, const BrokerConfig *broker,
                               const Letter *letter, TextList *losses);
/* Unless `losses` has that sentence already. */
void broker_add_loss(Arena *arena, TextList *losses, const char *sentence);
/* For a broker without JMS: adds to `losses` what becomes of the message's JMS parts, its group id
 * aside. */
void broker_name_jms_losses(Arena *arena, const Message *message, TextList *losses);

void receiver_close(Receiver *receiver);
void publisher_close(Publisher *publisher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Receiver, receiver_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Publisher, publisher_close)
