/* broker/activemq/publisher.c: messages go out in transactions. The broker syncs its journal once
 * for each, and nothing is in doubt unless the answer to a commit is lost. */
#include "broker/activemq/publisher.h"

#include "base/clock.h"
#include "broker/activemq/activemq.h"
#include "broker/activemq/advisories.h"
#include "broker/activemq/artemis.h"
#include "broker/activemq/artemis/returns.h"
#include "broker/activemq/browse.h"
#include "broker/activemq/outgoing.h"
#include "broker/activemq/transaction.h"

#include <string.h>

enum {
    /* An open transaction counts against its queues' memory limits, and would wait for ever for
     * room that it holds itself. The broker reckons at least a kibibyte for a message. */
    MESSAGE_OVERHEAD_BYTES = 1 << 10,
    TRANSACTION_BYTES = TRANSACTION_SENDS_MAX * MESSAGE_OVERHEAD_BYTES,
    ROOM_ATTEMPTS = 10,
};

typedef struct {
    Publisher base;
    Arena *arena;
    AmqSettings settings;
    AmqLink *link;
    Artemis *artemis;
    uint64_t last_transaction;
    bool is_cramped; /* A transaction was held back, so each now has one message. */
} AmqPublisher;

/* The publications of one transaction. Those that were refused before sending stay among them. */
typedef struct {
    Publication *publications;
    size_t count;
    AmqTransaction transaction;
    Verdict verdict;
} Group;

static bool is_usable(AmqLink *link)
{
    Error ignored;
    Answer answer;
    AmqFrame frame;
    if (amq_link_is_stale(link))
        return false;
    while (link->is_sound && amq_link_next(link, 0, &frame, &ignored) &&
           !frame_read_answer(frame, &answer))
        if (frame.type == WIRE_NULL)
            return true;
    return false;
}

static bool connect_if_needed(AmqPublisher *publisher, Error *err)
{
    if (publisher->link && is_usable(publisher->link))
        return true;
    g_clear_pointer(&publisher->link, amq_link_close);
    if (!amq_link_open(&publisher->settings, &publisher->link, err))
        return false;
    Answer answer;
    command_open_producer(&publisher->link->outbox);
    return amq_link_call(publisher->link, NULL, NULL, &answer, err) &&
           (!*answer.refusal ||
            error_set(err, ERROR_UNAVAILABLE, "ActiveMQ refused a producer: %s", answer.refusal));
}

bool amq_publisher_open(const BrokerConfig *broker, Publisher **out, Error *err)
{
    Arena *arena = arena_new();
    AmqPublisher *publisher = ARENA_NEW(arena, AmqPublisher, 1);
    *publisher = (AmqPublisher){.base = {&activemq_driver}, .arena = arena};
    g_autoptr(Publisher) owned = &publisher->base;
    if (!amq_settings_read(arena, broker, &publisher->settings, err) ||
        !connect_if_needed(publisher, err))
        return false;
    *out = g_steal_pointer(&owned);
    return true;
}

/* Gives NULL, or why it cannot be sent. */
static const char *put_publication(AmqPublisher *publisher, const Publication *publication,
                                   Arena *arena)
{
    AmqLink *link = publisher->link;
    Outbox before = link->outbox;
    Destination to = outgoing_destination(publication->target);
    const Message *message = outgoing_message(arena, publication, link->is_artemis);
    const char *fault = outgoing_target_fault(arena, to);
    if (fault || (fault = outgoing_fault(message)))
        return fault;
    command_send(&link->outbox, publisher->last_transaction, to, outgoing_original(publication),
                 message);
    size_t size = link->outbox.bytes->len - link->outbox.last_command_at;
    if (size <= link->frame_bytes_max)
        return NULL;
    outbox_retract(&link->outbox);
    link->outbox = before;
    return arena_printf(arena, "its %zu bytes are more than the broker's maxFrameSize of %zu", size,
                        link->frame_bytes_max);
}

static void ask_about_last_send(Outbox *outbox, AmqTransaction *transaction)
{
    outbox_want_answer(outbox);
    if (transaction->send_count > 0)
        transaction->sends[transaction->send_count - 1].asks = true;
}

/* Takes from `group->count` as many as fit. Classic is asked to answer only the last, since it
 * syncs its journal for each message that asks. Artemis would tell of an unasked refusal only at
 * the commit, in words that leave the rest in doubt. */
static void put_group(AmqPublisher *publisher, Group *group, Arena *arena)
{
    Outbox *outbox = &publisher->link->outbox;
    AmqTransaction *transaction = &group->transaction;
    command_transact(outbox, ++publisher->last_transaction, TRANSACTION_BEGIN);
    outbox_want_answer(outbox);
    *transaction = (AmqTransaction){.begin = outbox->last_command};
    size_t taken = 0;
    while (taken < group->count &&
           outbox->bytes->len + transaction->send_count * MESSAGE_OVERHEAD_BYTES <
               TRANSACTION_BYTES) {
        Publication *publication = &group->publications[taken];
        if (transaction->send_count > 0 &&
            message_body(publication->message).len >= TRANSACTION_BYTES)
            break;
        taken++;
        if (publication->outcome == OUTCOME_FAILED ||
            (publication->reason = put_publication(publisher, publication, arena))) {
            publication->outcome = OUTCOME_FAILED;
            continue;
        }
        transaction->sends[transaction->send_count++].command = outbox->last_command;
        if (publisher->link->is_artemis)
            ask_about_last_send(outbox, transaction);
    }
    ask_about_last_send(outbox, transaction);
    group->count = taken;
}

static void settle(const Group *group, Outcome outcome, const char *reason)
{
    for (size_t i = 0; i < group->count; i++) {
        Publication *publication = &group->publications[i];
        if (publication->outcome != OUTCOME_UNSENT)
            continue;
        publication->outcome = outcome;
        publication->reason = reason;
        publication->target_full =
            outcome == OUTCOME_FAILED &&
            (strstr(reason, "ResourceAllocation") || strstr(reason, "is full"));
    }
}

/* Sends the outbox, and reads answers until they give a verdict. */
static bool await_verdict(AmqLink *link, Group *group, Error *err)
{
    group->verdict = VERDICT_NONE;
    if (!amq_link_flush(link, err))
        return false;
    int64_t since_us = clock_steady_us();
    for (Answer answer; amq_link_next_answer(link, since_us, NULL, NULL, &answer, err);)
        if ((group->verdict = transaction_hear(&group->transaction, &answer)) != VERDICT_NONE)
            return true;
    return false;
}

static bool commit_group(AmqPublisher *publisher, Group *group, Arena *arena, Error *err)
{
    Outbox *outbox = &publisher->link->outbox;
    command_transact(outbox, publisher->last_transaction, TRANSACTION_COMMIT);
    outbox_want_answer(outbox);
    group->transaction.commit = outbox->last_command;
    bool answered = await_verdict(publisher->link, group, err);
    if (group->verdict == VERDICT_COMMITTED)
        settle(group, OUTCOME_CONFIRMED, NULL);
    if (answered && group->verdict != VERDICT_IN_DOUBT)
        return true;
    if (answered)
        error_set(err, ERROR_IN_DOUBT, "%s", group->transaction.refusal.refusal);
    error_wrap(err, "committing");
    settle(group, OUTCOME_IN_DOUBT, arena_strdup(arena, err->message));
    return false;
}

/* Unless the verdict is VERDICT_COMMITTED, true leaves the publications unsent. */
static bool send_group(AmqPublisher *publisher, Group *group, Arena *arena, Error *err)
{
    if (!connect_if_needed(publisher, err))
        return false;
    put_group(publisher, group, arena);
    int64_t start_us = clock_steady_us();
    if (await_verdict(publisher->link, group, err))
        return group->verdict != VERDICT_READY || commit_group(publisher, group, arena, err);
    /* It may have filled a small queue's memory by itself. */
    if (group->transaction.send_count > 1 &&
        clock_steady_us() - start_us >= publisher->settings.timeout_us) {
        publisher->is_cramped = true;
        return true;
    }
    return error_wrap(err, "sending (a full queue holds its senders back)");
}

/* The message is not to blame: the broker is going down, or its store has failed. */
static bool is_brokers_fault(const char *refusal)
{
    static const char *const signs[] = {"BrokerStopped", "IOException", "IllegalStateException",
                                        "InterruptedException", "RejectedExecution"};
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
        if (strstr(refusal, signs[i]))
            return true;
    return false;
}

/* Classic may refuse a message that waited for room just as the room comes. */
static bool send_patiently(AmqPublisher *publisher, Group *group, Arena *arena, Error *err)
{
    const char *refusal = group->transaction.refusal.refusal;
    for (int attempt = 0; attempt < ROOM_ATTEMPTS; attempt++) {
        if (!send_group(publisher, group, arena, err))
            return false;
        if (group->verdict == VERDICT_COMMITTED)
            return true;
        if (group->verdict == VERDICT_BROKEN || is_brokers_fault(refusal))
            break;
        /* Closing rolls the transaction back, and leaves its other refusals unread. */
        g_clear_pointer(&publisher->link, amq_link_close);
        if (group->transaction.send_count > 1 || !strstr(refusal, "while waiting for space"))
            return true;
    }
    return error_set(err, ERROR_UNAVAILABLE, "ActiveMQ cannot take messages: %s", refusal);
}

static Artemis *artemis_of(AmqPublisher *publisher)
{
    if (!publisher->artemis)
        publisher->artemis = artemis_new(&publisher->settings);
    return publisher->artemis;
}

bool amq_publish(Publisher *base, Publication *publications, size_t count, Arena *arena, Error *err)
{
    AmqPublisher *publisher = (AmqPublisher *)base;
    /* A job's publications are all returns, or none is. */
    if (count > 0 && publications->is_return &&
        (!connect_if_needed(publisher, err) ||
         (publisher->link->is_artemis &&
          !artemis_route_returns(artemis_of(publisher), publications, count, arena, err))))
        return false;
    size_t singly_until = 0; /* A refused group is sent again one by one, to find the culprit. */
    for (size_t next = 0; next < count;) {
        bool singly = next < singly_until || publisher->is_cramped;
        Group group = {.publications = &publications[next], .count = singly ? 1 : count - next};
        if (!send_patiently(publisher, &group, arena, err))
            return false;
        if (group.verdict != VERDICT_COMMITTED && group.transaction.send_count > 1) {
            singly_until = next + group.count;
            continue;
        }
        if (group.verdict == VERDICT_REFUSED)
            settle(
                &group, OUTCOME_FAILED,
                arena_printf(arena, "ActiveMQ refused it: %s", group.transaction.refusal.refusal));
        next += group.count;
    }
    return true;
}

static void warn(Arena *arena, QueueFacts *facts, const char *sentence)
{
    ARENA_APPEND(arena, facts->warnings, facts->warning_count, sentence);
}

static bool ask_broker(AmqPublisher *publisher, Destination destination, QueueFacts *out,
                       Error *err)
{
    if (!connect_if_needed(publisher, err))
        return false;
    if (!publisher->link->is_artemis)
        return advisories_inspect(publisher->link, destination, out, err);
    return artemis_inspect(artemis_of(publisher), destination, out, err);
}

bool amq_inspect(Publisher *base, const Origin *target, Arena *arena, QueueFacts *out, Error *err)
{
    Destination destination = outgoing_destination(target);
    const char *name = bytes_to_text(arena, destination.name);
    const char *fault = outgoing_target_fault(arena, destination);
    *out = (QueueFacts){.depth = -1, .consumers = -1};
    if (fault) {
        warn(arena, out, fault);
        return true;
    }
    if (!ask_broker((AmqPublisher *)base, destination, out, err))
        return false;
    if (out->exists != FACT_YES)
        warn(
            arena, out,
            arena_printf(arena,
                         out->exists == FACT_NO
                             ? "sending to %s creates it, so a misspelt name would not fail"
                             : "the broker does not tell whether %s exists, and sending creates it",
                         name));
    return true;
}

bool amq_is_empty(Publisher *base, const Origin *target, Fact *out, Error *err)
{
    AmqPublisher *publisher = (AmqPublisher *)base;
    Destination destination = outgoing_destination(target);
    *out = FACT_UNKNOWN;
    return connect_if_needed(publisher, err) &&
           (publisher->link->is_artemis || destination.type != WIRE_QUEUE ||
            browse_is_empty(publisher->link, destination, out, err));
}

bool amq_reach(Publisher *base, const Origin *target, Arena *arena, TargetReach *out, Error *err)
{
    AmqPublisher *publisher = (AmqPublisher *)base;
    Destination to = outgoing_destination(target);
    Subscribers subscribers = {0};
    *out = (TargetReach){0};
    /* A list of destinations, or a wildcard, is never sent to. */
    if (outgoing_target_fault(arena, to))
        return true;
    if (!connect_if_needed(publisher, err))
        return false;
    bool is_artemis = publisher->link->is_artemis;
    if (is_artemis ? bytes_contain(to.name, BYTES("::")) : to.type == WIRE_QUEUE)
        return true;
    if (is_artemis ? !artemis_subscribers(artemis_of(publisher), to, arena, &subscribers, err)
                   : !advisories_subscribers(publisher->link, to, arena, &subscribers, err))
        return false;
    if (to.type == WIRE_TOPIC)
        *out = subscribers_reach(arena, &subscribers);
    else
        out->unseen_readers = subscribers.unknown;
    return true;
}

void amq_publisher_close(Publisher *base)
{
    AmqPublisher *publisher = (AmqPublisher *)base;
    amq_link_close(publisher->link);
    artemis_free(publisher->artemis);
    arena_free(publisher->arena);
}

Presence amq_ask_presence(const BrokerConfig *broker, const char *queue)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Publisher) asking = NULL;
    Origin *target = PROTO_NEW(arena, origin);
    QueueFacts facts;
    Error err;
    target->queue = queue;
    if (!amq_publisher_open(broker, &asking, &err) ||
        !amq_inspect(asking, target, arena, &facts, &err))
        return presence_unanswered(broker->name, queue, &err);
    return presence_in(&facts);
}
