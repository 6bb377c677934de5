/* broker/pulsar/drain/consumer.c: a failover subscription, so that of several replicas one reads
 * each partition: in order, with all chunks of a message, and without waiting for a delayed one. */
#include "broker/pulsar/drain/consumer.h"

#include "base/clock.h"
#include "base/thread.h"
#include "broker/pulsar/drain/owner.h"
#include "broker/pulsar/names.h"

#include <inttypes.h>

enum {
    /* They bound no memory in dlo: what it is not ready for waits in the socket. */
    PERMITS = 2000
};

/* A count that has gone below zero on the broker comes as a huge one. */
#define BACKLOG_MAX (UINT64_C(1) << 40)
#define RETRY_FIRST_US (100 * MILLISECOND_US)
#define RETRY_LONGEST_US (3 * SECOND_US)

PulsarConsumer *pulsar_consumer_new(PulsarConsumers *all, Subscription *subscription,
                                    PulsarPartition partition)
{
    g_autoptr(Arena) arena = arena_new();
    PulsarConsumer *consumer = g_new(PulsarConsumer, 1);
    *consumer = (PulsarConsumer){
        .partition = {g_strdup(partition.topic), partition.index},
        .all = all,
        .subscription = subscription,
        .name = g_strdup(pulsar_partition_name(arena, partition.topic, partition.index)),
        .assembly = pulsar_assembly_new(&all->chunk_bytes, true),
    };
    return consumer;
}

PulsarConsumer *pulsar_consumer_of(const PulsarConsumers *all, uint64_t id)
{
    return g_hash_table_lookup(all->by_id, &id);
}

static void forget_id(PulsarConsumer *consumer)
{
    if (consumer->state == CONSUMER_LIVE)
        pulsar_assembly_restart(consumer->assembly);
    g_hash_table_remove(consumer->all->by_id, &consumer->id);
    consumer->id = 0;
    consumer->state = CONSUMER_RESTING;
    consumer->search.request_id = 0;
    consumer->due_us = 0;
}

static void leave(PulsarConsumer *consumer)
{
    PulsarHandleRequest request = PULSAR_HANDLE_REQUEST__INIT;
    request.id = consumer->id;
    if (consumer->id != 0)
        (void)PULSAR_ASK(consumer->search.link, CLOSE_CONSUMER, &request);
    forget_id(consumer);
}

void pulsar_consumer_free(PulsarConsumer *consumer)
{
    leave(consumer);
    pulsar_assembly_free(consumer->assembly);
    g_free((char *)consumer->partition.topic);
    g_free(consumer->name);
    g_free(consumer->too_large);
    g_free(consumer);
}

static void rest(PulsarConsumer *consumer)
{
    consumer->due_us =
        clock_steady_us() + backoff_us(++consumer->failures, RETRY_FIRST_US, RETRY_LONGEST_US);
}

static void fail(PulsarConsumer *consumer, const Error *why)
{
    if (consumer->trouble.code == 0)
        consumer->trouble_since_us = clock_steady_us();
    consumer->trouble = *why;
    consumer->is_stuck = false;
    error_wrap(&consumer->trouble, "cannot read %s", consumer->name);
    leave(consumer);
    rest(consumer);
}

void pulsar_consumer_fail(PulsarConsumer *consumer, const Error *why)
{
    fail(consumer, why);
    consumer->is_stuck = true;
}

static void note_progress(PulsarConsumer *consumer)
{
    consumer->trouble.code = 0;
    consumer->is_stuck = false;
    consumer->failures = 0;
}

void pulsar_consumer_take_closing(PulsarConsumer *consumer)
{
    forget_id(consumer);
    rest(consumer);
}

static void subscribe(PulsarConsumer *consumer)
{
    consumer->id = ++consumer->all->last_id;
    g_hash_table_insert(consumer->all->by_id, &consumer->id, consumer);
    consumer->may_read = consumer->is_standby = false;
    consumer->used_permits = PERMITS;
    consumer->unsettled = 0;
    consumer->handed = consumer->acked = 0;
    consumer->known = -1;
    g_clear_pointer(&consumer->too_large, g_free);

    PulsarPair owner = PULSAR_PAIR__INIT;
    owner.key = BYTES(PULSAR_OWNER_PROPERTY);
    owner.value = bytes_of_string(consumer->all->store);
    PulsarSubscribe request = PULSAR_SUBSCRIBE__INIT;
    request.topic = consumer->name;
    request.subscription = consumer->all->cluster->settings.subscription;
    request.kind = PULSAR_SUBSCRIBE__KIND__FAILOVER;
    request.consumer_id = consumer->id;
    request.consumer_name = consumer->all->name;
    request.durable = request.from_earliest = true;
    request.may_create_topic = false;
    request.properties = (PulsarPair *[]){&owner};
    request.n_properties = 1;
    consumer->search.request_id = PULSAR_ASK(consumer->search.link, SUBSCRIBE, &request);
    consumer->state = CONSUMER_SUBSCRIBING;
}

static void take_subscribed(PulsarConsumer *consumer, const PulsarCommand *answer)
{
    Error why;
    if (pulsar_answer_check(answer, PULSAR_COMMAND__TYPE__SUCCESS, &why)) {
        consumer->state = CONSUMER_LIVE;
        if (!consumer->is_stuck)
            consumer->trouble.code = 0;
        consumer->due_us = 0;
        return;
    }
    if (pulsar_refusal_of(answer).code == PULSAR_ERROR__CONSUMER_BUSY)
        error_set(&why, ERROR_CONFLICT,
                  "something other than dlo reads its subscription %s; give dlo its own, with "
                  "option subscription",
                  consumer->all->cluster->settings.subscription);
    fail(consumer, &why);
}

static void take_backlog(PulsarConsumer *consumer, const PulsarCommand *answer)
{
    Error ignored;
    consumer->due_us = receiver_next_question_us(g_hash_table_size(consumer->all->by_id));
    consumer->known = -1;
    if (!pulsar_answer_check(answer, PULSAR_COMMAND__TYPE__CONSUMER_STATS_ANSWER, &ignored))
        return;
    if (!consumer->is_stuck || consumer->is_standby || answer->consumer_stats_answer->backlog == 0)
        note_progress(consumer);
    if (answer->consumer_stats_answer->backlog <= BACKLOG_MAX)
        consumer->known = consumer->acked_at_ask + (int64_t)answer->consumer_stats_answer->backlog;
}

void pulsar_consumer_take_answer(PulsarConsumer *consumer, const PulsarCommand *answer)
{
    Error why;
    consumer->search.request_id = 0;
    consumer->asked_us = consumer->all->waited_us;
    if (consumer->state == CONSUMER_LIVE)
        take_backlog(consumer, answer);
    else if (consumer->state == CONSUMER_SUBSCRIBING)
        take_subscribed(consumer, answer);
    else if (!pulsar_search_continue(consumer->all->cluster, consumer->name, answer,
                                     &consumer->search, &why))
        fail(consumer, &why);
    else if (consumer->search.is_done)
        subscribe(consumer);
}

static void hand_over(PulsarConsumer *consumer, GQueue *parcels)
{
    for (PulsarParcel *parcel; (parcel = g_queue_pop_head(parcels));) {
        consumer->unsettled++;
        consumer->all->ready_bytes += pulsar_parcel_size(parcel);
        g_queue_push_tail(&consumer->all->ready, parcel);
    }
}

void pulsar_consumer_take_message(PulsarConsumer *consumer, PulsarFrame frame)
{
    PulsarPlace place = {frame.command->message->id->ledger, frame.command->message->id->entry};
    if (frame.is_too_large) {
        /* It may be a batch of any number. */
        consumer->used_permits += PERMITS;
        g_free(consumer->too_large);
        consumer->too_large = g_strdup_printf(
            "message %" PRIu64 ":%" PRIu64 " of %s is larger than dlo's limit of 64 MiB, and stays "
            "on the broker while the others are drained; save it, and skip it with pulsar-admin",
            place.ledger, place.entry, consumer->name);
        return;
    }
    PulsarParcel *parcel = pulsar_parcel_new(consumer->id, place, frame.entry);
    GQueue ready = G_QUEUE_INIT;
    consumer->used_permits += pulsar_parcel_permits(parcel);
    pulsar_assembly_add(consumer->assembly, parcel, consumer->all->waited_us, &ready);
    hand_over(consumer, &ready);
}

void pulsar_consumer_ack(PulsarConsumer *consumer, GArray *places)
{
    g_autoptr(Arena) arena = arena_new();
    PulsarAck ack = PULSAR_ACK__INIT;
    ack.consumer_id = consumer->id;
    ack.ids = ARENA_NEW(arena, PulsarEntryId *, places->len);
    for (; ack.n_ids < places->len; ack.n_ids++) {
        PulsarEntryId *id = ack.ids[ack.n_ids] = PROTO_NEW(arena, pulsar_entry_id);
        id->ledger = g_array_index(places, PulsarPlace, ack.n_ids).ledger;
        id->entry = g_array_index(places, PulsarPlace, ack.n_ids).entry;
    }
    pulsar_frame_put(consumer->search.link->outbox, PULSAR_COMMAND__TYPE__ACK, &ack);
    consumer->acked += places->len;
    g_array_set_size(places, 0);
    note_progress(consumer);
}

static void give_permits(PulsarConsumer *consumer)
{
    if (consumer->used_permits < PERMITS / 4 || pulsar_assembly_is_stopped(consumer->assembly))
        return;
    PulsarFlow flow = PULSAR_FLOW__INIT;
    flow.consumer_id = consumer->id;
    flow.permits = (uint32_t)MIN(consumer->used_permits, INT32_MAX - PERMITS);
    consumer->used_permits -= flow.permits;
    pulsar_frame_put(consumer->search.link->outbox, PULSAR_COMMAND__TYPE__FLOW, &flow);
}

static void ask_for_backlog(PulsarConsumer *consumer, int64_t now_us)
{
    if (consumer->search.request_id != 0 || now_us < consumer->due_us)
        return;
    PulsarGetConsumerStats request = PULSAR_GET_CONSUMER_STATS__INIT;
    request.consumer_id = consumer->id;
    consumer->search.request_id = PULSAR_ASK(consumer->search.link, CONSUMER_STATS, &request);
    consumer->asked_us = consumer->all->waited_us;
    consumer->acked_at_ask = consumer->acked;
}

static void tend_live(PulsarConsumer *consumer, int64_t now_us, int64_t late_us)
{
    GQueue ready = G_QUEUE_INIT;
    pulsar_assembly_expire(consumer->assembly, late_us, &ready);
    hand_over(consumer, &ready);
    /* What it has taken is acknowledged first, or it would get no further next time. */
    if (consumer->unsettled == 0 && pulsar_assembly_wants_restart(consumer->assembly)) {
        leave(consumer);
        return;
    }
    if (consumer->may_read && consumer->all->ready.length < PERMITS / 4)
        give_permits(consumer);
    ask_for_backlog(consumer, now_us);
}

void pulsar_consumer_tend(PulsarConsumer *consumer)
{
    int64_t now_us = clock_steady_us();
    int64_t late_us = consumer->all->waited_us - consumer->all->cluster->settings.timeout_us;
    if (consumer->search.request_id != 0 && consumer->asked_us < late_us) {
        Error why;
        error_set(&why, ERROR_UNAVAILABLE, "Pulsar gave no answer");
        fail(consumer, &why);
    }
    if (consumer->state == CONSUMER_LIVE)
        tend_live(consumer, now_us, late_us);
    if (consumer->state == CONSUMER_RESTING && !consumer->is_barred && now_us >= consumer->due_us) {
        pulsar_search_begin(consumer->all->cluster, consumer->name, &consumer->search);
        consumer->state = CONSUMER_SEARCHING;
        consumer->asked_us = consumer->all->waited_us;
    }
}

int64_t pulsar_consumer_backlog(const PulsarConsumer *consumer)
{
    /* A partition that nothing has been sent to may not have been made yet. */
    if (consumer->trouble.code == ERROR_NOT_FOUND)
        return 0;
    return consumer->state == CONSUMER_LIVE && consumer->known >= 0
               ? MAX(consumer->known - consumer->handed, 0)
               : -1;
}

const char *pulsar_consumer_problem(const PulsarConsumer *consumer)
{
    if (consumer->trouble.code == 0 || consumer->trouble.code == ERROR_NOT_FOUND)
        return consumer->too_large;
    /* A topic that moves is unavailable for a moment. */
    int64_t patience_us = consumer->all->cluster->settings.timeout_us / 3;
    bool may_pass = consumer->trouble.code == ERROR_UNAVAILABLE &&
                    clock_steady_us() - consumer->trouble_since_us < patience_us;
    return may_pass ? NULL : consumer->trouble.message;
}
