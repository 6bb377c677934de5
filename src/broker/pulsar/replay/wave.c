/* broker/pulsar/replay/wave.c: only a receipt that names an entry confirms a message. */
#include "broker/pulsar/replay/wave.h"

#include "base/clock.h"

enum {
    /* What is in flight when a connection breaks is in doubt. */
    WAVE_MESSAGES = 1000,
    WAVE_BYTES = 4 << 20,
};

/* A broker that closes a producer still answers for what it had begun to write. */
#define CLOSING_US SECOND_US

typedef struct {
    Publication *publication;
    const PulsarProducer *producer;
    uint64_t sequence_id;
    size_t answers_due; /* One for each chunk. */
    bool is_refused;
} Send;

struct PulsarWave {
    Arena *arena;
    Send sends[WAVE_MESSAGES];
    size_t count;
    size_t bytes;
    size_t first_due;
    Error trouble;
};

PulsarWave *pulsar_wave_new(Arena *arena)
{
    PulsarWave *wave = ARENA_NEW(arena, PulsarWave, 1);
    wave->arena = arena;
    return wave;
}

void pulsar_wave_add(PulsarWave *wave, Publication *publication, PulsarProducer *producer,
                     PulsarOutgoing outgoing)
{
    g_assert(!pulsar_wave_is_full(wave));
    g_autoptr(Arena) scratch = arena_new();
    GString *outbox = producer->link->outbox;
    size_t before = outbox->len;
    Send send = {publication, producer, .sequence_id = producer->next_sequence_id};
    PulsarSender sender = {producer->id, producer->name, send.sequence_id,
                           producer->link->message_bytes_max};
    Error err;
    if (!pulsar_outgoing_put(scratch, outgoing, sender, outbox, &send.answers_due, &err)) {
        publication->outcome = OUTCOME_FAILED;
        publication->reason = arena_strdup(wave->arena, err.message);
        return;
    }
    /* Each message of a batch counts. */
    producer->next_sequence_id += (uint64_t)MAX(outgoing.metadata->batch_size, 1);
    publication->outcome = OUTCOME_IN_DOUBT;
    publication->reason = "no receipt came from Pulsar";
    wave->sends[wave->count++] = send;
    wave->bytes += outbox->len - before;
}

bool pulsar_wave_is_full(const PulsarWave *wave)
{
    return wave->count == WAVE_MESSAGES || wave->bytes >= WAVE_BYTES;
}

static Send *find_due(PulsarWave *wave, const PulsarLink *link, uint64_t producer_id,
                      uint64_t sequence_id)
{
    for (Send *send = wave->sends + wave->first_due; send < wave->sends + wave->count; send++)
        if (send->answers_due > 0 && send->sequence_id == sequence_id &&
            send->producer->id == producer_id && send->producer->link == link)
            return send;
    return NULL;
}

static void refuse(Send *send, Outcome outcome, const char *reason)
{
    /* Of a chunked message, one chunk that is surely missing keeps it from every consumer. */
    if (send->is_refused && send->publication->outcome != OUTCOME_IN_DOUBT)
        return;
    send->is_refused = true;
    send->publication->outcome = outcome;
    send->publication->reason = reason;
}

static void hear_error(PulsarWave *wave, Send *send, const PulsarCommand *command)
{
    PulsarError code = command->send_error->error;
    Error why = {0};
    if (pulsar_answer_check(command, PULSAR_COMMAND__TYPE__SEND_RECEIPT, &why))
        return;
    /* After any other error, the bookies may have the entry. */
    Outcome outcome = code == PULSAR_ERROR__NOT_ALLOWED || code == PULSAR_ERROR__TOPIC_TERMINATED
                          ? OUTCOME_FAILED
                      : code == PULSAR_ERROR__CHECKSUM ? OUTCOME_UNSENT
                                                       : OUTCOME_IN_DOUBT;
    refuse(send, outcome, arena_strdup(wave->arena, why.message));
    if (outcome != OUTCOME_FAILED)
        error_set(&wave->trouble, ERROR_UNAVAILABLE, "%s", why.message);
}

static void hear_receipt(Send *send, const PulsarSendReceipt *receipt)
{
    /* It cannot happen to a producer that the broker itself has named. */
    if (receipt->id && receipt->id->ledger == UINT64_MAX && receipt->id->entry == UINT64_MAX)
        refuse(send, OUTCOME_FAILED, "Pulsar dropped it as a duplicate of another message");
    if (send->answers_due == 0 && !send->is_refused) {
        send->publication->outcome = OUTCOME_CONFIRMED;
        send->publication->reason = NULL;
    }
}

void pulsar_wave_hear(PulsarWave *wave, const PulsarLink *link, const PulsarCommand *command)
{
    bool is_receipt = command->type == PULSAR_COMMAND__TYPE__SEND_RECEIPT;
    Send *send = is_receipt ? find_due(wave, link, command->send_receipt->producer_id,
                                       command->send_receipt->sequence_id)
                            : find_due(wave, link, command->send_error->producer_id,
                                       command->send_error->sequence_id);
    if (!send)
        return;
    send->answers_due--;
    if (is_receipt)
        hear_receipt(send, command->send_receipt);
    else
        hear_error(wave, send, command);
    while (wave->first_due < wave->count && wave->sends[wave->first_due].answers_due == 0)
        wave->first_due++;
}

static bool awaits_open_producer(const PulsarWave *wave)
{
    for (size_t i = wave->first_due; i < wave->count; i++)
        if (wave->sends[i].answers_due > 0 && !wave->sends[i].producer->is_closed)
            return true;
    return false;
}

bool pulsar_wave_settle(PulsarWave *wave, PulsarCluster *cluster, Error *err)
{
    if (!pulsar_cluster_flush(cluster, err))
        return false;
    int64_t deadline_us = clock_steady_us() + cluster->settings.timeout_us;
    while (wave->first_due < wave->count) {
        bool is_open = awaits_open_producer(wave);
        bool has_read = false;
        if (!is_open)
            deadline_us = MIN(deadline_us, clock_steady_us() + CLOSING_US);
        if (!pulsar_cluster_read(cluster, deadline_us, &has_read, err))
            return false;
        if (!has_read)
            return error_set(err, ERROR_UNAVAILABLE, "%s",
                             is_open ? "Pulsar sent no receipt in time"
                                     : "Pulsar closed the producer, as when a topic moves");
    }
    wave->count = wave->bytes = wave->first_due = 0;
    if (wave->trouble.code)
        *err = wave->trouble;
    return !wave->trouble.code;
}
