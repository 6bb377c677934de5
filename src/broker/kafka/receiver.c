/* broker/kafka/receiver.c: a member of dlo's consumer group.
 *
 * A rebalance needs no handling here. librdkafka does it in the background, every owner starts at
 * the committed offset, and the store recognises a record that it is given twice. */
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
/* While a topic has no owner. */
#define CLAIM_INTERVAL_US (100 * MILLISECOND_US)

typedef struct {
    Receiver base;
    const BrokerConfig *broker;
    const DrainConfig *drain;
    KafkaClient *client;
    Arena *arena;
    PresenceCache *presences;
    Interpreter interpreter;
    Partitions *matching;   /* What the drain names, as of the last review. */
    Partitions *partitions; /* Those of them that are not another store's. */
    bool subscribed; /* To those. Only receiving subscribes, so a mere look joins no group. */
    Partitions *seen;
    KafkaCommits commits;
    KafkaClaims *claims; /* NULL for a look that knows of no store. */
    int64_t claim_at_us;
    KafkaGaps *gaps;
    KafkaFetcher *fetcher;
    int64_t review_at_us;
    bool was_busy; /* Records came since the fetchers were last woken. */
} KafkaReceiver;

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
    if (self->matching->cnt == 0)
        log_warn("drain waits for its topic to be created", LOG_TEXT("broker", self->broker->name),
                 LOG_TEXT("queue", self->drain->from));
    return !code || kafka_fail(self->client, code, "subscribing", err);
}

static bool review_claims(KafkaReceiver *self, Error *err)
{
    g_autoptr(Partitions) partitions = NULL;
    if (!self->claims)
        partitions = rd_kafka_topic_partition_list_copy(self->matching);
    else if (!kafka_claims_review(self->claims, &self->commits, self->matching, &partitions, err))
        return false;
    bool is_pending = self->claims && kafka_claims_are_pending(self->claims);
    self->claim_at_us = is_pending ? clock_steady_us() + CLAIM_INTERVAL_US : INT64_MAX;
    if (same_partitions(partitions, self->partitions))
        return true;
    rd_kafka_topic_partition_list_destroy(self->partitions);
    self->partitions = g_steal_pointer(&partitions);
    self->subscribed = false;
    return true;
}

/* Follows topics as they come and go. It also finds a dead broker, of which polling never tells. */
static bool review(KafkaReceiver *self, Error *err)
{
    int64_t began_us = clock_steady_us();
    if (!kafka_was_cut_off(self->client) && began_us < self->review_at_us)
        return began_us < self->claim_at_us || review_claims(self, err);
    Partitions *matching = NULL;
    if (!kafka_drain_partitions(self->client, self->drain, &matching, err))
        return false;
    rd_kafka_topic_partition_list_destroy(self->matching);
    self->matching = matching;
    int64_t pause_us = (clock_steady_us() - began_us) * REVIEW_INTERVAL_FACTOR;
    self->review_at_us = began_us + CLAMP(pause_us, REVIEW_INTERVAL_US, REVIEW_INTERVAL_MAX_US);
    return kafka_commits_check(&self->commits, err) && review_claims(self, err);
}

static Presence find_topic(void *context, const char *topic)
{
    KafkaReceiver *self = context;
    g_autoptr(Metadata) metadata = NULL;
    Error err;
    if (kafka_topic_metadata(self->client, topic, &metadata, &err))
        return PRESENCE_EXISTS;
    if (err.code == ERROR_NOT_FOUND)
        return PRESENCE_MISSING;
    return err.code == ERROR_FORBIDDEN ? PRESENCE_UNTOLD
                                       : presence_unanswered(self->broker->name, topic, &err);
}

bool kafka_receiver_open(const BrokerConfig *broker, const DrainConfig *drain,
                         const DrainMemory *memory, Receiver **out, Error *err)
{
    KafkaClient *client = NULL;
    if (!kafka_client_open(broker, NULL, &client, err))
        return false;
    KafkaReceiver *self = g_new(KafkaReceiver, 1);
    *self = (KafkaReceiver){
        .base = {&kafka_driver},
        .broker = broker,
        .drain = drain,
        .client = client,
        .arena = arena_new(),
        .presences = presence_cache_new((QueueLookup){find_topic, self}),
        .partitions = rd_kafka_topic_partition_list_new(0),
        .seen = rd_kafka_topic_partition_list_new(0),
        .matching = rd_kafka_topic_partition_list_new(0),
        .commits = {.client = client, .known = rd_kafka_topic_partition_list_new(0)},
        .gaps = kafka_gaps_new(),
        .fetcher = kafka_fetcher_new(broker),
    };
    self->interpreter = broker_interpreter(self->arena, &kafka_driver, broker, drain,
                                           presence_cache_lookup(self->presences));
    g_autoptr(Receiver) receiver = &self->base;
    if (memory) {
        self->commits.store = memory->store;
        self->claims = kafka_claims_new(client, broker, memory);
    }
    if (!review(self, err))
        return false;
    *out = g_steal_pointer(&receiver);
    return true;
}

void kafka_receiver_close(Receiver *receiver)
{
    KafkaReceiver *self = (KafkaReceiver *)receiver;
    rd_kafka_topic_partition_list_destroy(self->partitions);
    rd_kafka_topic_partition_list_destroy(self->seen);
    rd_kafka_topic_partition_list_destroy(self->matching);
    rd_kafka_topic_partition_list_destroy(self->commits.known);
    kafka_claims_free(self->claims);
    kafka_gaps_free(self->gaps);
    kafka_fetcher_free(self->fetcher);
    kafka_client_close(self->client);
    presence_cache_free(self->presences);
    arena_free(self->arena);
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
        if (!rd_kafka_get_watermark_offsets(handle, each->topic, each->partition, &first, &end) &&
            each->offset >= 0 && each->offset < end)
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
    return beginnings->cnt == 0 || kafka_commit(&self->commits, beginnings, err);
}

/* Copies, because the store may change the letters. */
static Source *receipt_of(Arena *arena, const Batch *batch)
{
    Source *places = ARENA_NEW(arena, Source, batch->count);
    for (size_t i = 0; i < batch->count; i++)
        places[i] = *batch->arrivals[i].letter->source;
    return places;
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
        if (record->err)
            return error_set(err, ERROR_UNAVAILABLE, "reading %s: %s", self->drain->from,
                             rd_kafka_message_errstr(record));
        /* It was fetched before its topic turned out to be another's. */
        if (!kafka_claims_own(self->claims, rd_kafka_topic_name(record->rkt)))
            continue;
        if (!kafka_gaps_follow(self->gaps, self->client, record, err))
            return false;
        Arrival arrival = kafka_read_record(arena, &self->interpreter, record);
        if (!kafka_follow_pointer(self->fetcher, self->interpreter.dialects, arena, arrival.letter,
                                  err))
            return false;
        ARENA_APPEND(arena, batch.arrivals, batch.count, arrival);
        if (arena_size(arena) - size_before >= limits.bytes ||
            kafka_fetcher_is_due_rest(self->fetcher))
            break;
    }
    if (batch.count == 0 || kafka_fetcher_is_due_rest(self->fetcher))
        kafka_fetcher_rest(self->fetcher);
    if (!commit_beginnings(self, &batch, err))
        return false;
    batch.receipt = receipt_of(arena, &batch);
    *out = batch;
    return true;
}

bool kafka_ack(Receiver *receiver, const Batch *batch, Error *err)
{
    KafkaReceiver *self = (KafkaReceiver *)receiver;
    const Source *places = batch->receipt;
    g_autoptr(Partitions) offsets = rd_kafka_topic_partition_list_new(1);
    for (size_t i = batch->count; i-- > 0;)
        if (kafka_claims_own(self->claims, places[i].queue) &&
            !rd_kafka_topic_partition_list_find(offsets, places[i].queue, places[i].partition))
            rd_kafka_topic_partition_list_add(offsets, places[i].queue, places[i].partition)
                ->offset = places[i].offset + 1;
    return offsets->cnt == 0 || kafka_commit(&self->commits, offsets, err);
}

/* librdkafka's threads keep the membership alive, and stop fetching once their queue is full. */
bool kafka_hold(Receiver *receiver, Error *err)
{
    (void)err;
    KafkaReceiver *self = (KafkaReceiver *)receiver;
    kafka_fetcher_rest(self->fetcher);
    rd_kafka_poll(kafka_handle(self->client), 0);
    return true;
}

/* The position counts too: it passes transaction markers, which no commit of a record does.
 * A partition between leaders makes the backlog unknown, and does not stop the drain. */
static int64_t backlog(KafkaReceiver *self)
{
    KafkaClient *client = self->client;
    const Partitions *partitions = self->matching;
    g_autoptr(Partitions) firsts = NULL;
    g_autoptr(Partitions) ends = NULL;
    g_autoptr(Partitions) reached = NULL;
    g_autoptr(Partitions) positions = rd_kafka_topic_partition_list_copy(partitions);
    Error ignored;
    if (!kafka_committed(client, partitions, &reached, &ignored) ||
        !kafka_ends(client, partitions, RD_KAFKA_OFFSET_END, &ends, &ignored))
        return -1;
    rd_kafka_position(kafka_handle(client), positions);
    kafka_gaps_catch_up(self->gaps, positions);
    for (int i = 0; i < reached->cnt; i++)
        reached->elems[i].offset = MAX(reached->elems[i].offset, positions->elems[i].offset);
    if (kafka_lag(reached, ends, NULL) == 0)
        return 0;
    if (!kafka_ends(client, partitions, RD_KAFKA_OFFSET_BEGINNING, &firsts, &ignored))
        return -1;
    return kafka_lag(firsts, ends, reached);
}

static void warn_of_topics(KafkaReceiver *self, Arena *arena, QueueFacts *facts)
{
    const char *from = self->drain->from;
    if (!kafka_drain_is_pattern(self->drain) && kafka_is_retry_topic(from))
        ARENA_APPEND(arena, facts->warnings, facts->warning_count,
                     arena_printf(arena,
                                  "topic %s looks like a retry topic, whose records may yet "
                                  "succeed: drain the last topic of the chain instead",
                                  from));
    TextList compacted = kafka_compacted_topics(self->client, self->matching, arena);
    for (size_t i = 0; i < compacted.count; i++)
        ARENA_APPEND(
            arena, facts->warnings, facts->warning_count,
            arena_printf(arena,
                         "topic %s is compacted, so Kafka may drop a key's earlier failures before "
                         "dlo has read them: set its cleanup.policy to delete",
                         compacted.items[i]));
}

bool kafka_receiver_inspect(Receiver *receiver, Arena *arena, QueueFacts *out, Error *err)
{
    KafkaReceiver *self = (KafkaReceiver *)receiver;
    if (!review(self, err))
        return false;
    bool exists = self->matching->cnt > 0;
    /* Other consumers take nothing away from a Kafka drain, so they are not counted. */
    *out = (QueueFacts){.exists = exists ? FACT_YES : FACT_NO,
                        .depth = exists ? backlog(self) : 0,
                        .consumers = -1,
                        .problem = self->claims ? kafka_claims_problem(self->claims, arena) : NULL};
    if (out->depth < 0)
        self->review_at_us = 0;
    if (!self->subscribed)
        warn_of_topics(self, arena, out);
    kafka_gaps_tell(self->gaps, arena, out);
    return true;
}

bool kafka_inspect_drain(const BrokerConfig *broker, const DrainConfig *drain,
                         const DrainMemory *memory, Arena *arena, QueueFacts *out, Error *err)
{
    g_autoptr(Receiver) receiver = NULL;
    return kafka_receiver_open(broker, drain, memory, &receiver, err) &&
           kafka_receiver_inspect(receiver, arena, out, err);
}
