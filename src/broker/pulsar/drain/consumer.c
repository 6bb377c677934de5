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
    PulsarConsumer *self = g_new(PulsarConsumer, 1);
    *self = (PulsarConsumer){
        .partition = {g_strdup(partition.topic), partition.index},
        .all = all,
        .subscription = subscription,
        .name = g_strdup(pulsar_partition_name(arena, partition.topic, partition.index)),
        .assembly = pulsar_assembly_new(&all->chunk_bytes, true),
    };
    return self;
}

PulsarConsumer *pulsar_consumer_of(const PulsarConsumers *all, uint64_t id)
{
    return g_hash_table_lookup(all->by_id, &id);
}

static void forget_id(PulsarConsumer *self)
{
    if (self->state == CONSUMER_LIVE)
        pulsar_assembly_restart(self->assembly);
    g_hash_table_remove(self->all->by_id, &self->id);
    self->id = 0;
    self->state = CONSUMER_RESTING;
    self->search.request_id = 0;
    self->due_us = 0;
}

static void leave(PulsarConsumer *self)
{
    PulsarHandleRequest request = PULSAR_HANDLE_REQUEST__INIT;
    request.id = self->id;
    if (self->id != 0)
        (void)PULSAR_ASK(self->search.link, CLOSE_CONSUMER, &request);
    forget_id(self);
}

void pulsar_consumer_free(PulsarConsumer *self)
{
    leave(self);
    pulsar_assembly_free(self->assembly);
    g_free((char *)self->partition.topic);
    g_free(self->name);
    g_free(self->too_large);
    g_free(self);
}

static void rest(PulsarConsumer *self)
{
    self->due_us =
        clock_steady_us() + backoff_us(++self->failures, RETRY_FIRST_US, RETRY_LONGEST_US);
}

static void fail(PulsarConsumer *self, const Error *why)
{
    if (self->trouble.code == 0)
        self->trouble_since_us = clock_steady_us();
    self->trouble = *why;
    self->is_stuck = false;
    error_wrap(&self->trouble, "cannot read %s", self->name);
    leave(self);
    rest(self);
}

void pulsar_consumer_fail(PulsarConsumer *self, const Error *why)
{
    fail(self, why);
    self->is_stuck = true;
}

static void note_progress(PulsarConsumer *self)
{
    self->trouble.code = 0;
    self->is_stuck = false;
    self->failures = 0;
}

void pulsar_consumer_take_closing(PulsarConsumer *self)
{
    forget_id(self);
    rest(self);
}

static void subscribe(PulsarConsumer *self)
{
    self->id = ++self->all->last_id;
    g_hash_table_insert(self->all->by_id, &self->id, self);
    self->may_read = self->is_standby = false;
    self->used_permits = PERMITS;
    self->unsettled = 0;
    self->handed = self->acked = 0;
    self->known = -1;
    g_clear_pointer(&self->too_large, g_free);

    PulsarPair owner = PULSAR_PAIR__INIT;
    owner.key = BYTES(PULSAR_OWNER_PROPERTY);
    owner.value = bytes_of_string(self->all->store);
    PulsarSubscribe request = PULSAR_SUBSCRIBE__INIT;
    request.topic = self->name;
    request.subscription = self->all->cluster->settings.subscription;
    request.kind = PULSAR_SUBSCRIBE__KIND__FAILOVER;
    request.consumer_id = self->id;
    request.consumer_name = self->all->name;
    request.durable = request.from_earliest = true;
    request.may_create_topic = false;
    request.properties = (PulsarPair *[]){&owner};
    request.n_properties = 1;
    self->search.request_id = PULSAR_ASK(self->search.link, SUBSCRIBE, &request);
    self->state = CONSUMER_SUBSCRIBING;
}

static void take_subscribed(PulsarConsumer *self, const PulsarCommand *answer)
{
    Error why;
    if (pulsar_answer_check(answer, PULSAR_COMMAND__TYPE__SUCCESS, &why)) {
        self->state = CONSUMER_LIVE;
        if (!self->is_stuck)
            self->trouble.code = 0;
        self->due_us = 0;
        return;
    }
    if (pulsar_refusal_of(answer).code == PULSAR_ERROR__CONSUMER_BUSY)
        error_set(&why, ERROR_CONFLICT,
                  "something other than dlo reads its subscription %s; give dlo its own, with "
                  "option subscription",
                  self->all->cluster->settings.subscription);
    fail(self, &why);
}

static void take_backlog(PulsarConsumer *self, const PulsarCommand *answer)
{
    Error ignored;
    self->due_us = receiver_next_question_us(g_hash_table_size(self->all->by_id));
    self->known = -1;
    if (!pulsar_answer_check(answer, PULSAR_COMMAND__TYPE__CONSUMER_STATS_ANSWER, &ignored))
        return;
    if (!self->is_stuck || self->is_standby || answer->consumer_stats_answer->backlog == 0)
        note_progress(self);
    if (answer->consumer_stats_answer->backlog <= BACKLOG_MAX)
        self->known = self->acked_at_ask + (int64_t)answer->consumer_stats_answer->backlog;
}

void pulsar_consumer_take_answer(PulsarConsumer *self, const PulsarCommand *answer)
{
    Error why;
    self->search.request_id = 0;
    self->asked_us = self->all->waited_us;
    if (self->state == CONSUMER_LIVE)
        take_backlog(self, answer);
    else if (self->state == CONSUMER_SUBSCRIBING)
        take_subscribed(self, answer);
    else if (!pulsar_search_continue(self->all->cluster, self->name, answer, &self->search, &why))
        fail(self, &why);
    else if (self->search.is_done)
        subscribe(self);
}

static void hand_over(PulsarConsumer *self, GQueue *parcels)
{
    for (PulsarParcel *parcel; (parcel = g_queue_pop_head(parcels));) {
        self->unsettled++;
        self->all->ready_bytes += pulsar_parcel_size(parcel);
        g_queue_push_tail(&self->all->ready, parcel);
    }
}

void pulsar_consumer_take_message(PulsarConsumer *self, PulsarFrame frame)
{
    PulsarPlace place = {frame.command->message->id->ledger, frame.command->message->id->entry};
    if (frame.is_too_large) {
        /* It may be a batch of any number. */
        self->used_permits += PERMITS;
        g_free(self->too_large);
        self->too_large = g_strdup_printf(
            "message %" PRIu64 ":%" PRIu64 " of %s is larger than dlo's limit of 64 MiB, and stays "
            "on the broker while the others are drained; save it, and skip it with pulsar-admin",
            place.ledger, place.entry, self->name);
        return;
    }
    PulsarParcel *parcel = pulsar_parcel_new(self->id, place, frame.entry);
    GQueue ready = G_QUEUE_INIT;
    self->used_permits += pulsar_parcel_permits(parcel);
    pulsar_assembly_add(self->assembly, parcel, self->all->waited_us, &ready);
    hand_over(self, &ready);
}

void pulsar_consumer_ack(PulsarConsumer *self, GArray *places)
{
    g_autoptr(Arena) arena = arena_new();
    PulsarAck ack = PULSAR_ACK__INIT;
    ack.consumer_id = self->id;
    ack.ids = ARENA_NEW(arena, PulsarEntryId *, places->len);
    for (; ack.n_ids < places->len; ack.n_ids++) {
        PulsarEntryId *id = ack.ids[ack.n_ids] = PROTO_NEW(arena, pulsar_entry_id);
        id->ledger = g_array_index(places, PulsarPlace, ack.n_ids).ledger;
        id->entry = g_array_index(places, PulsarPlace, ack.n_ids).entry;
    }
    pulsar_frame_put(self->search.link->outbox, PULSAR_COMMAND__TYPE__ACK, &ack);
    self->acked += places->len;
    g_array_set_size(places, 0);
    note_progress(self);
}

static void give_permits(PulsarConsumer *self)
{
    if (self->used_permits < PERMITS / 4 || pulsar_assembly_is_stopped(self->assembly))
        return;
    PulsarFlow flow = PULSAR_FLOW__INIT;
    flow.consumer_id = self->id;
    flow.permits = (uint32_t)MIN(self->used_permits, INT32_MAX - PERMITS);
    self->used_permits -= flow.permits;
    pulsar_frame_put(self->search.link->outbox, PULSAR_COMMAND__TYPE__FLOW, &flow);
}

static void ask_for_backlog(PulsarConsumer *self, int64_t now_us)
{
    if (self->search.request_id != 0 || now_us < self->due_us)
        return;
    PulsarGetConsumerStats request = PULSAR_GET_CONSUMER_STATS__INIT;
    request.consumer_id = self->id;
    self->search.request_id = PULSAR_ASK(self->search.link, CONSUMER_STATS, &request);
    self->asked_us = self->all->waited_us;
    self->acked_at_ask = self->acked;
}

static void tend_live(PulsarConsumer *self, int64_t now_us, int64_t late_us)
{
    GQueue ready = G_QUEUE_INIT;
    pulsar_assembly_expire(self->assembly, late_us, &ready);
    hand_over(self, &ready);
    /* What it has taken is acknowledged first, or it would get no further next time. */
    if (self->unsettled == 0 && pulsar_assembly_wants_restart(self->assembly)) {
        leave(self);
        return;
    }
    if (self->may_read && self->all->ready.length < PERMITS / 4)
        give_permits(self);
    ask_for_backlog(self, now_us);
}

void pulsar_consumer_tend(PulsarConsumer *self)
{
    int64_t now_us = clock_steady_us();
    int64_t late_us = self->all->waited_us - self->all->cluster->settings.timeout_us;
    if (self->search.request_id != 0 && self->asked_us < late_us) {
        Error why;
        error_set(&why, ERROR_UNAVAILABLE, "Pulsar gave no answer");
        fail(self, &why);
    }
    if (self->state == CONSUMER_LIVE)
        tend_live(self, now_us, late_us);
    if (self->state == CONSUMER_RESTING && !self->is_barred && now_us >= self->due_us) {
        pulsar_search_begin(self->all->cluster, self->name, &self->search);
        self->state = CONSUMER_SEARCHING;
        self->asked_us = self->all->waited_us;
    }
}

int64_t pulsar_consumer_backlog(const PulsarConsumer *self)
{
    /* A partition that nothing has been sent to may not have been made yet. */
    if (self->trouble.code == ERROR_NOT_FOUND)
        return 0;
    return self->state == CONSUMER_LIVE && self->known >= 0 ? MAX(self->known - self->handed, 0)
                                                            : -1;
}

const char *pulsar_consumer_problem(const PulsarConsumer *self)
{
    if (self->trouble.code == 0 || self->trouble.code == ERROR_NOT_FOUND)
        return self->too_large;
    /* A topic that moves is unavailable for a moment. */
    int64_t patience_us = self->all->cluster->settings.timeout_us / 3;
    bool may_pass = self->trouble.code == ERROR_UNAVAILABLE &&
                    clock_steady_us() - self->trouble_since_us < patience_us;
    return may_pass ? NULL : self->trouble.message;
}
