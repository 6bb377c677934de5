/* broker/kafka/receiver.c: a member of dlo's consumer group, which reads the topics of many drains.
 *
 * A rebalance needs no handling here. librdkafka does it in the background, every owner starts at
 * the committed offset, and the store recognises a record that it is given twice. No drain
 * leaves a member: only a new member is sure to read again what was fetched and not committed. */
#include "broker/kafka/receiver.h"

#include "base/clock.h"
#include "base/log.h"
#include "broker/kafka/claims.h"
#include "broker/kafka/commits.h"
#include "broker/kafka/gaps.h"
#include "broker/kafka/kafka.h"
#include "broker/kafka/pointers/pointer.h"
#include "broker/kafka/record.h"
#include "broker/kafka/topics.h"

#include <string.h>

#define REVIEW_INTERVAL_US (3 * SECOND_US)
/* Listing a cluster's topics takes longer the more it has. */
#define REVIEW_INTERVAL_FACTOR 20
#define REVIEW_INTERVAL_MAX_US MINUTE_US
/* Drains are inspected once a second, all in a row, and each such round wants one measure. */
#define MEASURE_INTERVAL_US (SECOND_US / 2)
#define MEASURE_INTERVAL_FACTOR 4
/* While a topic has no owner. */
#define CLAIM_INTERVAL_US (100 * MILLISECOND_US)

typedef struct {
    Receiver base;
    KafkaClient *client;
    PresenceCache *presences;
    KafkaDrained drained;
    Partitions *partitions; /* Those of the drains' that are not another store's. */
    bool subscribed; /* To those. Only receiving subscribes, so a mere look joins no group. */
    Partitions *seen;
    KafkaCommits commits;
    KafkaClaims *claims; /* NULL for a look that knows of no store. */
    int64_t claim_at_us;
    KafkaGaps *gaps;
    KafkaFetcher *fetcher;
    int64_t review_at_us;
    int64_t measure_at_us;
    Arena *compacted_arena;
    TextList compacted; /* The topics that were, when the drains last gained one. */
    bool was_busy;      /* Records came since the fetchers were last woken. */
} KafkaReceiver;

/* Puts a failure down to the drain of that topic, if there is one. Returns false. */
static bool blame(KafkaReceiver *self, const char *topic)
{
    const KafkaDrain *drain = kafka_drain_of(&self->drained, topic);
    self->base.culprit = drain ? drain->subscription : NULL;
    return false;
}

static bool commit(KafkaReceiver *self, const Partitions *offsets, Error *err)
{
    return offsets->cnt == 0 || kafka_commit(&self->commits, offsets, err) ||
           blame(self, self->commits.faulty_topic);
}

static bool same_partitions(const Partitions *a, const Partitions *b)
{
    for (int i = 0; a->cnt == b->cnt && i < a->cnt; i++)
        if (strcmp(a->elems[i].topic, b->elems[i].topic) != 0)
            return false;
    return a->cnt == b->cnt;
}

/* By name, never by librdkafka's own patterns, which could not leave retry topics out. */
static bool subscribe(KafkaReceiver *self, Error *err)
{
    rd_kafka_t *handle = kafka_handle(self->client);
    g_autoptr(Partitions) topics = rd_kafka_topic_partition_list_new(1);
    for (EACH_PARTITION(each, self->partitions))
        if (each->partition == 0)
            rd_kafka_topic_partition_list_add(topics, each->topic, RD_KAFKA_PARTITION_UA);
    rd_kafka_resp_err_t code =
        topics->cnt > 0 ? rd_kafka_subscribe(handle, topics) : rd_kafka_unsubscribe(handle);
    self->subscribed = true;
    return !code || kafka_fail(self->client, code, "subscribing", err);
}

static bool review_claims(KafkaReceiver *self, Error *err)
{
    g_autoptr(Partitions) partitions = NULL;
    if (!self->claims)
        partitions = rd_kafka_topic_partition_list_copy(self->drained.all);
    else if (!kafka_claims_review(self->claims, &self->commits, &partitions, err))
        return blame(self, self->commits.faulty_topic);
    bool is_pending = self->claims && kafka_claims_are_pending(self->claims);
    self->claim_at_us = is_pending ? clock_steady_us() + CLAIM_INTERVAL_US : INT64_MAX;
    if (same_partitions(partitions, self->partitions))
        return true;
    rd_kafka_topic_partition_list_destroy(self->partitions);
    self->partitions = g_steal_pointer(&partitions);
    self->subscribed = false;
    return true;
}

static void note_compacted(KafkaReceiver *self)
{
    arena_free(self->compacted_arena);
    self->compacted_arena = arena_new();
    self->compacted =
        kafka_compacted_topics(self->client, self->drained.all, self->compacted_arena);
}

/* After a review, which has covered every drain. */
static void start_drains(KafkaReceiver *self)
{
    for (guint i = 0; i < self->drained.drains->len; i++) {
        Subscription *subscription = ((KafkaDrain *)self->drained.drains->pdata[i])->subscription;
        if (subscription->state == SUBSCRIPTION_STARTING)
            self->measure_at_us = 0;
        subscription->state = SUBSCRIPTION_LIVE;
    }
}

/* Follows topics as they come and go. It also finds a dead broker, of which polling never tells. */
static bool review(KafkaReceiver *self, Error *err)
{
    int64_t began_us = clock_steady_us();
    if (!kafka_was_cut_off(self->client) && began_us < self->review_at_us)
        return began_us < self->claim_at_us || review_claims(self, err);
    guint known_topics = g_hash_table_size(self->drained.by_topic);
    if (!kafka_drained_review(&self->drained, self->client, err))
        return false;
    int64_t pause_us = (clock_steady_us() - began_us) * REVIEW_INTERVAL_FACTOR;
    self->review_at_us = began_us + CLAMP(pause_us, REVIEW_INTERVAL_US, REVIEW_INTERVAL_MAX_US);
    if (!kafka_commits_check(&self->commits, err))
        return blame(self, self->commits.faulty_topic);
    if (!review_claims(self, err))
        return false;
    if (g_hash_table_size(self->drained.by_topic) > known_topics)
        note_compacted(self);
    start_drains(self);
    return true;
}

static Presence find_topic(void *context, const char *topic)
{
    const KafkaReceiver *self = context;
    return kafka_topic_presence(self->client, self->base.broker->name, topic);
}

bool kafka_receiver_open(const BrokerConfig *broker, const DrainMemory *memory, Receiver **out,
                         Error *err)
{
    KafkaClient *client = NULL;
    if (!kafka_client_open(broker, NULL, &client, err))
        return false;
    KafkaReceiver *self = g_new(KafkaReceiver, 1);
    *self = (KafkaReceiver){
        .base = {.driver = &kafka_driver, .broker = broker, .capacity = KAFKA_DRAINS_PER_RECEIVER},
        .client = client,
        .presences = presence_cache_new((QueueLookup){find_topic, self}),
        .drained = kafka_drained_new(),
        .partitions = rd_kafka_topic_partition_list_new(0),
        .seen = rd_kafka_topic_partition_list_new(0),
        .commits = {.client = client, .known = rd_kafka_topic_partition_list_new(0)},
        .gaps = kafka_gaps_new(),
        .fetcher = kafka_fetcher_new(broker),
    };
    self->base.interpreter.lookup = presence_cache_lookup(self->presences);
    if (memory) {
        self->commits.store = memory->store;
        self->claims = kafka_claims_new(client, broker, memory, &self->drained);
    }
    *out = &self->base;
    return true;
}

bool kafka_subscribe(Receiver *receiver, Subscription *subscription, G_GNUC_UNUSED Error *err)
{
    KafkaReceiver *self = (KafkaReceiver *)receiver;
    subscription->own = kafka_drained_add(&self->drained, subscription);
    self->review_at_us = 0;
    return true;
}

void kafka_receiver_close(Receiver *receiver)
{
    KafkaReceiver *self = (KafkaReceiver *)receiver;
    rd_kafka_topic_partition_list_destroy(self->partitions);
    rd_kafka_topic_partition_list_destroy(self->seen);
    kafka_drained_clear(&self->drained);
    rd_kafka_topic_partition_list_destroy(self->commits.known);
    kafka_claims_free(self->claims);
    kafka_gaps_free(self->gaps);
    kafka_fetcher_free(self->fetcher);
    kafka_client_close(self->client);
    presence_cache_free(self->presences);
    arena_free(self->compacted_arena);
    g_free(self);
}

/* Once its small queue was full, librdkafka 2.0 fetches nothing for up to a second, unless it has
 * other business with the partition's leader. So ask each that has more a trivial question. */
static void wake_fetchers(KafkaReceiver *self)
{
    rd_kafka_t *handle = kafka_handle(self->client);
    g_autoptr(Partitions) assigned = NULL;
    g_autoptr(Partitions) behind = rd_kafka_topic_partition_list_new(0);
    g_autoptr(Partitions) ends = NULL;
    Error ignored;
    if (rd_kafka_assignment(handle, &assigned) || rd_kafka_position(handle, assigned))
        return;
    for (EACH_PARTITION(each, assigned)) {
        int64_t first = 0;
        int64_t end = 0;
        if (rd_kafka_get_watermark_offsets(handle, each->topic, each->partition, &first, &end))
            continue;
        /* A partition has no position until its first record has been read. */
        const KafkaDrain *drain = kafka_drain_of(&self->drained, each->topic);
        if (each->offset >= 0 ? each->offset < end : drain && drain->backlog > 0)
            rd_kafka_topic_partition_list_add(behind, each->topic, each->partition);
    }
    if (behind->cnt > 0 && !kafka_ends(self->client, behind, RD_KAFKA_OFFSET_END, &ends, &ignored))
        self->review_at_us = 0;
}

static rd_kafka_message_t *next_record(KafkaReceiver *self, int wait_ms)
{
    rd_kafka_message_t *record = rd_kafka_consumer_poll(kafka_handle(self->client), 0);
    if (!record && self->was_busy)
        wake_fetchers(self);
    if (!record && wait_ms > 0)
        record = rd_kafka_consumer_poll(kafka_handle(self->client), wait_ms);
    self->was_busy = record != NULL;
    return record;
}

/* librdkafka rejoins by itself, and the next review sees to the topic. */
static bool passes_by_itself(rd_kafka_resp_err_t code)
{
    return code == RD_KAFKA_RESP_ERR__MAX_POLL_EXCEEDED ||
           code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART ||
           code == RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION;
}

/* Commits where each new partition began. That skips nothing, and leaves an offset whose loss would
 * tell of a re-created topic even before the first batch is stored. */
static bool commit_beginnings(KafkaReceiver *self, const Batch *batch, Error *err)
{
    g_autoptr(Partitions) beginnings = rd_kafka_topic_partition_list_new(0);
    for (size_t i = 0; i < batch->count; i++) {
        const Source *at = batch->arrivals[i].letter->source;
        if (rd_kafka_topic_partition_list_find(self->seen, at->queue, at->partition))
            continue;
        rd_kafka_topic_partition_list_add(self->seen, at->queue, at->partition);
        rd_kafka_topic_partition_list_add(beginnings, at->queue, at->partition)->offset =
            at->offset;
    }
    return commit(self, beginnings, err);
}

static bool add_record(KafkaReceiver *self, const rd_kafka_message_t *record, Arena *arena,
                       Batch *batch, Error *err)
{
    const char *topic = record->rkt ? rd_kafka_topic_name(record->rkt) : "";
    if (record->err) {
        error_set(err, ERROR_UNAVAILABLE, "reading %s: %s", *topic ? topic : "from Kafka",
                  rd_kafka_message_errstr(record));
        return blame(self, topic);
    }
    /* It was fetched before its topic turned out to be another's. */
    if (!kafka_claims_own(self->claims, topic))
        return true;
    if (!kafka_gaps_follow(self->gaps, self->client, record, err))
        return false;
    Subscription *subscription = kafka_drain_of(&self->drained, topic)->subscription;
    Interpreter interpreter = subscription_interpreter(subscription, &self->base);
    Arrival arrival = kafka_read_record(arena, &interpreter, record);
    if (!kafka_follow_pointer(self->fetcher, interpreter.dialects, arena, arrival.letter, err))
        return blame(self, topic);
    /* A copy, because the store may change the letter. */
    Source *place = arena_copy(arena, arrival.letter->source, sizeof *place);
    batch_add(arena, batch, arrival, (Ticket){.subscription = subscription, .receipt = place});
    return true;
}

bool kafka_receive(Receiver *receiver, BatchLimits limits, Arena *arena, Batch *out, Error *err)
{
    KafkaReceiver *self = (KafkaReceiver *)receiver;
    Batch batch = {0};
    size_t size_before = arena_size(arena);
    if (!review(self, err) || (!self->subscribed && !subscribe(self, err)))
        return false;
    if (!kafka_claims_allow_reading(self->claims)) {
        g_usleep((gulong)MIN(limits.wait_us, CLAIM_INTERVAL_US));
        *out = batch;
        return true;
    }
    int wait_ms = (int)(limits.wait_us / MILLISECOND_US);
    for (; batch.count < limits.letters; wait_ms = 0) {
        g_autoptr(rd_kafka_message_t) record = next_record(self, wait_ms);
        if (!record || passes_by_itself(record->err))
            break;
        if (!add_record(self, record, arena, &batch, err))
            return false;
        if (arena_size(arena) - size_before >= limits.bytes ||
            kafka_fetcher_is_due_rest(self->fetcher))
            break;
    }
    if (batch.count == 0 || kafka_fetcher_is_due_rest(self->fetcher))
        kafka_fetcher_rest(self->fetcher);
    if (!commit_beginnings(self, &batch, err))
        return false;
    *out = batch;
    return true;
}

bool kafka_ack(Receiver *receiver, const Ticket *tickets, size_t count, Error *err)
{
    KafkaReceiver *self = (KafkaReceiver *)receiver;
    g_autoptr(Partitions) offsets = rd_kafka_topic_partition_list_new(1);
    for (size_t i = count; i-- > 0;) {
        const Source *place = tickets[i].receipt;
        if (kafka_claims_own(self->claims, place->queue) &&
            !rd_kafka_topic_partition_list_find(offsets, place->queue, place->partition))
            rd_kafka_topic_partition_list_add(offsets, place->queue, place->partition)->offset =
                place->offset + 1;
    }
    return commit(self, offsets, err);
}

/* librdkafka's threads keep the membership alive, and stop fetching once their queue is full. */
bool kafka_hold(Receiver *receiver, G_GNUC_UNUSED size_t room_bytes, G_GNUC_UNUSED Error *err)
{
    KafkaReceiver *self = (KafkaReceiver *)receiver;
    kafka_fetcher_rest(self->fetcher);
    rd_kafka_poll(kafka_handle(self->client), 0);
    return true;
}

/* A partition between leaders makes the backlog unknown, and does not stop the drains. */
static void measure(KafkaReceiver *self)
{
    int64_t began_us = clock_steady_us();
    if (began_us < self->measure_at_us)
        return;
    if (!kafka_drained_measure(&self->drained, self->client, self->gaps))
        self->review_at_us = 0;
    int64_t pause_us = (clock_steady_us() - began_us) * MEASURE_INTERVAL_FACTOR;
    self->measure_at_us =
        clock_steady_us() + CLAMP(pause_us, MEASURE_INTERVAL_US, REVIEW_INTERVAL_MAX_US);
}

static void warn_of_topics(const KafkaReceiver *self, const KafkaDrain *drain, Arena *arena,
                           QueueFacts *facts)
{
    const char *from = drain->subscription->drain.from;
    if (!kafka_drain_is_pattern(&drain->subscription->drain) && kafka_is_retry_topic(from))
        ARENA_APPEND(arena, facts->warnings, facts->warning_count,
                     arena_printf(arena,
                                  "topic %s looks like a retry topic, whose records may yet "
                                  "succeed: drain the last topic of the chain instead",
                                  from));
    TextList compacted = self->compacted;
    for (size_t i = 0; i < compacted.count; i++)
        if (kafka_drain_of(&self->drained, compacted.items[i]) == drain)
            ARENA_APPEND(
                arena, facts->warnings, facts->warning_count,
                arena_printf(
                    arena,
                    "topic %s is compacted, so Kafka may drop a key's earlier failures before "
                    "dlo has read them: set its cleanup.policy to delete",
                    compacted.items[i]));
}

static const char *find_problem(const KafkaReceiver *self, const KafkaDrain *drain, Arena *arena)
{
    if (drain->refusal.code != 0)
        return arena_strdup(arena, drain->refusal.message);
    return self->claims ? kafka_claims_problem(self->claims, drain, arena) : NULL;
}

static QueueFacts gather_facts(KafkaReceiver *self, KafkaDrain *drain, Arena *arena)
{
    measure(self);
    /* Other consumers take nothing away from a Kafka drain, so they are not counted. */
    QueueFacts facts = {.exists = drain->partitions->cnt > 0 ? FACT_YES : FACT_NO,
                        .depth = drain->backlog,
                        .consumers = -1,
                        .problem = find_problem(self, drain, arena)};
    if (drain->has_new_topics)
        warn_of_topics(self, drain, arena, &facts);
    drain->has_new_topics = false;
    kafka_gaps_tell(self->gaps, &drain->subscription->drain, arena, &facts);
    return facts;
}

bool kafka_receiver_inspect(Receiver *receiver, Subscription *subscription, Arena *arena,
                            QueueFacts *out, Error *err)
{
    KafkaReceiver *self = (KafkaReceiver *)receiver;
    KafkaDrain *drain = subscription->own;
    if (!review(self, err))
        return false;
    *out = gather_facts(self, drain, arena);
    bool is_waiting = out->exists == FACT_NO && !out->problem;
    if (is_waiting && !drain->has_told_of_waiting)
        log_warn("drain waits for its topic to be created",
                 LOG_TEXT("broker", receiver->broker->name),
                 LOG_TEXT("queue", subscription->drain.from));
    drain->has_told_of_waiting = is_waiting;
    return true;
}

bool kafka_inspect_drain(const BrokerConfig *broker, const DrainConfig *drain,
                         const DrainMemory *memory, Arena *arena, QueueFacts *out, Error *err)
{
    Subscription subscription = {.drain = *drain};
    g_autoptr(Receiver) receiver = NULL;
    if (!kafka_receiver_open(broker, memory, &receiver, err) ||
        !kafka_subscribe(receiver, &subscription, err) || !review((KafkaReceiver *)receiver, err))
        return false;
    KafkaDrain *found = subscription.own;
    if (found->refusal.code != 0) {
        *err = found->refusal;
        return false;
    }
    *out = gather_facts((KafkaReceiver *)receiver, found, arena);
    return true;
}
