/* broker/rabbitmq/drain/consumer.c: from finding the queue to the end of the subscription. */
#include "broker/rabbitmq/drain/consumer.h"

#include "base/clock.h"
#include "broker/rabbitmq/stream/peek.h"

/* A stream that had room to send and sent nothing for this long has nothing left. */
#define DRY_US (500 * MILLISECOND_US)
/* RabbitMQ 4 cancels the consumers of a quorum queue some time before it forgets the queue. */
#define DELETION_US (3 * SECOND_US)
/* Each refusal is a line in the broker's log. */
#define AFTER_REFUSAL_US MINUTE_US

static const char *queue_of(const Consumer *consumer)
{
    return consumer->subscription->drain.from;
}

static Link *link_of(const Consumer *consumer)
{
    return consumer->channels->main.link;
}

static void enter(Consumer *consumer, ConsumerPhase phase)
{
    consumer->phase = phase;
    consumer->phase_us = clock_steady_us();
}

Consumer *consumer_new(Subscription *subscription, const char *broker,
                       const RabbitSettings *settings)
{
    Consumer *consumer = g_new(Consumer, 1);
    *consumer = (Consumer){.subscription = subscription, .broker = broker, .settings = settings};
    enter(consumer, CONSUMER_WAITING);
    return consumer;
}

void consumer_free(Consumer *consumer)
{
    stream_close(consumer->stream);
    delivery_free(consumer->partial);
    while (consumer->whole.length > 0)
        delivery_free(g_queue_pop_head(&consumer->whole));
    g_free(consumer);
}

static bool consume(Consumer *consumer, Channel *channel, int prefetch, amqp_table_entry_t *start,
                    Error *err)
{
    amqp_basic_qos_t qos = {.prefetch_count = (uint16_t)prefetch};
    amqp_basic_consume_t method = {.queue = amqp_cstring_bytes(queue_of(consumer)),
                                   .consumer_tag = amqp_cstring_bytes(DRAIN_CONSUMER_TAG),
                                   .arguments = {start ? 1 : 0, start}};
    return channel_send(channel, AMQP_BASIC_QOS_METHOD, &qos, err) &&
           channel_send(channel, AMQP_BASIC_CONSUME_METHOD, &method, err);
}

static bool subscribe(Consumer *consumer, Error *err)
{
    amqp_table_entry_t start;
    if (consumer->stream)
        start = stream_next_argument(consumer->stream);
    enter(consumer, CONSUMER_SUBSCRIBING);
    return consume(consumer, &consumer->channels->main, consumer->settings->prefetch,
                   consumer->stream ? &start : NULL, err);
}

/* As stream_detect does. */
static bool detect(Consumer *consumer, Error *err)
{
    if (!rabbit_has_streams(link_of(consumer)))
        return subscribe(consumer, err);
    amqp_table_entry_t beyond_the_end = stream_start_argument(INT64_MAX);
    enter(consumer, CONSUMER_DETECTING);
    return consume(consumer, &consumer->channels->spare, 1, &beyond_the_end, err);
}

static void explain_cancel(Consumer *consumer)
{
    Subscription *subscription = consumer->subscription;
    Fact exists = consumer->facts.exists;
    if (exists == FACT_NO)
        subscription_fail_with(subscription, link_found_queue_down(link_of(consumer))
                                                 ? "the queue or its node has failed"
                                                 : "the queue was deleted");
    else if (exists == FACT_UNKNOWN || clock_steady_us() > consumer->phase_us + DELETION_US)
        subscription_fail_with(
            subscription,
            "RabbitMQ ended the subscription%s. Since 4.3 it does that when a message stays "
            "unacknowledged for longer than its consumer timeout, as when the store is down; such "
            "messages are delivered again",
            exists == FACT_YES ? ", and the queue is still there" : "");
}

/* `found` is NULL after a refusal. */
static bool take_facts(Consumer *consumer, const amqp_queue_declare_ok_t *found, Error *err)
{
    consumer->facts = link_queue_facts(link_of(consumer), found);
    consumer->is_asking = false;
    if (!found)
        consumer->next_ask_us = clock_steady_us() + AFTER_REFUSAL_US;
    if (consumer->phase == CONSUMER_EXPLAINING)
        explain_cancel(consumer);
    if (consumer->phase != CONSUMER_FINDING)
        return true;
    if (consumer->facts.exists != FACT_NO)
        return detect(consumer, err);
    subscription_fail_with(consumer->subscription, "vhost %s has no queue %s",
                           consumer->settings->vhost, queue_of(consumer));
    return true;
}

static bool take_answer(Consumer *consumer, const amqp_frame_t *frame, Error *err)
{
    switch (frame_method(frame)) {
    case AMQP_QUEUE_DECLARE_OK_METHOD:
        return take_facts(consumer, frame->payload.method.decoded, err);
    case AMQP_BASIC_CONSUME_OK_METHOD:
        enter(consumer, CONSUMER_RESUMING);
        return channel_close(&consumer->channels->spare, err);
    case AMQP_CHANNEL_CLOSE_METHOD:
        if (consumer->phase != CONSUMER_DETECTING)
            return take_facts(consumer, NULL, err);
        if (stream_was_denied(link_of(consumer)))
            return subscribe(consumer, err);
        subscription_fail_with(consumer->subscription, "RabbitMQ refused: %s",
                               link_of(consumer)->refusal.text);
        return true;
    default:
        return true;
    }
}

static void take_content(Consumer *consumer, const amqp_frame_t *frame)
{
    Delivery *delivery = consumer->partial;
    Error err;
    if (!delivery) {
        subscription_fail_with(consumer->subscription, "RabbitMQ sent content without a delivery");
        return;
    }
    if (!delivery_add(delivery, frame, &err)) {
        subscription_fail(consumer->subscription, &err);
        return;
    }
    consumer->busy_us = clock_steady_us();
    if (!delivery_is_whole(delivery))
        return;
    consumer->counts_deliveries |=
        delivery->redelivered && header_first(delivery->letter->message, "x-delivery-count");
    consumer->unacknowledged++;
    g_queue_push_tail(&consumer->whole, g_steal_pointer(&consumer->partial));
}

static void become_live(Consumer *consumer)
{
    enter(consumer, CONSUMER_READING);
    consumer->busy_us = consumer->phase_us;
    consumer->facts.consumers += consumer->facts.consumers >= 0;
    consumer->subscription->state = SUBSCRIPTION_LIVE;
}

static void take_main_method(Consumer *consumer, const amqp_frame_t *frame)
{
    Subscription *subscription = consumer->subscription;
    switch (frame_method(frame)) {
    case AMQP_BASIC_CONSUME_OK_METHOD:
        become_live(consumer);
        break;
    case AMQP_BASIC_DELIVER_METHOD:
        if (consumer->partial)
            subscription_fail_with(subscription, "RabbitMQ left a message unfinished");
        else
            consumer->partial =
                delivery_begin(consumer->broker, queue_of(consumer), frame->payload.method.decoded);
        break;
    case AMQP_BASIC_CANCEL_OK_METHOD:
        enter(consumer, CONSUMER_CANCELLED);
        break;
    case AMQP_BASIC_CANCEL_METHOD:
        enter(consumer, CONSUMER_EXPLAINING);
        subscription->state = SUBSCRIPTION_FAILING;
        break;
    case AMQP_CHANNEL_CLOSE_METHOD:
        subscription_fail_with(subscription, "RabbitMQ %s: %s",
                               consumer->phase == CONSUMER_SUBSCRIBING ? "refused"
                                                                       : "closed the channel",
                               link_of(consumer)->refusal.text);
        break;
    default:
        break;
    }
}

bool consumer_take_frame(Consumer *consumer, const amqp_frame_t *frame, Error *err)
{
    SubscriptionState state = consumer->subscription->state;
    if (state == SUBSCRIPTION_FAILED)
        return true;
    if (frame->channel == consumer->channels->spare.number)
        return take_answer(consumer, frame, err);
    /* A message that comes this late goes back when the channel is closed. */
    if ((state == SUBSCRIPTION_FAILING || state == SUBSCRIPTION_FINISHED) &&
        frame_method(frame) != AMQP_CHANNEL_CLOSE_METHOD)
        return true;
    if (frame->frame_type == AMQP_FRAME_HEADER || frame->frame_type == AMQP_FRAME_BODY)
        take_content(consumer, frame);
    else
        take_main_method(consumer, frame);
    return true;
}

static bool wants_to_ask(const Consumer *consumer)
{
    if (consumer->is_asking || consumer->channels->spare.state == CHANNEL_IS_CLOSING)
        return false;
    /* A stream's count says nothing of the backlog. */
    if (consumer->phase == CONSUMER_READING)
        return !consumer->stream && clock_steady_us() >= consumer->next_ask_us;
    return consumer->phase == CONSUMER_FINDING || consumer->phase == CONSUMER_EXPLAINING;
}

static bool is_overdue(const Consumer *consumer)
{
    bool awaits_answer =
        consumer->phase != CONSUMER_WAITING && consumer->phase != CONSUMER_RESUMING &&
        consumer->phase != CONSUMER_READING && consumer->phase != CONSUMER_CANCELLED;
    int64_t patience_us =
        consumer->settings->timeout_us + (consumer->phase == CONSUMER_EXPLAINING ? DELETION_US : 0);
    return awaits_answer && clock_steady_us() > consumer->phase_us + patience_us;
}

bool consumer_tend(Consumer *consumer, size_t consumer_count, bool is_caught_up, Error *err)
{
    Subscription *subscription = consumer->subscription;
    if (is_caught_up && is_overdue(consumer))
        subscription_fail_with(subscription, "RabbitMQ has not answered for %.0fs",
                               (double)consumer->settings->timeout_us / SECOND_US);
    if (subscription->state == SUBSCRIPTION_LIVE && consumer->phase == CONSUMER_CANCELLED &&
        consumer->whole.length == 0 && !consumer->partial)
        subscription->state = SUBSCRIPTION_FINISHED;
    if (subscription->state == SUBSCRIPTION_FAILED || !wants_to_ask(consumer))
        return true;
    consumer->is_asking = true;
    consumer->next_ask_us = receiver_next_question_us(consumer_count);
    amqp_queue_declare_t declare = {.queue = amqp_cstring_bytes(queue_of(consumer)),
                                    .passive = true};
    return channel_send(&consumer->channels->spare, AMQP_QUEUE_DECLARE_METHOD, &declare, err);
}

bool consumer_start(Consumer *consumer, size_t consumer_count, Error *err)
{
    enter(consumer, CONSUMER_FINDING);
    return consumer_tend(consumer, consumer_count, false, err);
}

bool consumer_is_starting(const Consumer *consumer)
{
    ConsumerPhase phase = consumer->phase;
    return consumer->subscription->state == SUBSCRIPTION_STARTING &&
           (phase == CONSUMER_FINDING || phase == CONSUMER_DETECTING ||
            phase == CONSUMER_SUBSCRIBING) &&
           clock_steady_us() < consumer->phase_us + consumer->settings->timeout_us / 4;
}

static bool is_dry(const Consumer *consumer)
{
    return consumer->unacknowledged == 0 && clock_steady_us() - consumer->busy_us > DRY_US;
}

Errand *consumer_start_errand(Consumer *consumer)
{
    if (subscription_is_lost(consumer->subscription))
        return NULL;
    if (consumer->phase == CONSUMER_RESUMING)
        return errand_open_stream(consumer->settings, queue_of(consumer),
                                  consumer->subscription->position);
    /* One that has had no message yet may well be empty, which shows by itself. */
    if (consumer->phase == CONSUMER_READING && consumer->stream &&
        consumer->busy_us > consumer->phase_us &&
        stream_begin_measure(consumer->stream, is_dry(consumer)))
        return errand_measure_stream(consumer->settings, queue_of(consumer));
    return NULL;
}

bool consumer_take_errand(Consumer *consumer, const ErrandResult *result, Error *err)
{
    bool has_failed = result->error.code != 0;
    if (consumer->stream) {
        stream_end_measure(consumer->stream, has_failed ? NULL : &result->extent);
        return true;
    }
    consumer->stream = result->stream;
    if (has_failed)
        subscription_fail(consumer->subscription, &result->error);
    return has_failed || subscribe(consumer, err);
}

bool consumer_cancel(Consumer *consumer, Error *err)
{
    amqp_basic_cancel_t cancel = {.consumer_tag = amqp_cstring_bytes(DRAIN_CONSUMER_TAG)};
    enter(consumer, CONSUMER_CANCELLING);
    return channel_send(&consumer->channels->main, AMQP_BASIC_CANCEL_METHOD, &cancel, err);
}

void consumer_inspect(const Consumer *consumer, Arena *arena, QueueFacts *out)
{
    *out = consumer->facts;
    if (consumer->stream) {
        stream_inspect(consumer->stream, is_dry(consumer), arena, out);
        return;
    }
    if (out->depth >= 0)
        out->depth += consumer->whole.length;
    if (consumer->counts_deliveries)
        ARENA_APPEND(arena, out->warnings, out->warning_count,
                     "this quorum queue has had to redeliver, and drops a message that passes its "
                     "delivery limit (20 by default since RabbitMQ 4.0): give it a delivery-limit "
                     "of 1000000");
}
