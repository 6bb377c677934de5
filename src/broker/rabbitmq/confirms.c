/* broker/rabbitmq/confirms.c: acks, nacks, returns and a closed channel, turned into outcomes. */
#include "broker/rabbitmq/confirms.h"

#include "base/clock.h"
#include "broker/rabbitmq/amqp/table.h"
#include "letter/replay_mark.h"

static const char nacked[] =
    "RabbitMQ nacked it, and the queue was not seen to be full: it may have crashed with it";

void confirms_begin_round(Confirms *confirms)
{
    g_assert(confirms->unanswered == 0);
    *confirms = (Confirms){
        .arena = confirms->arena, .link = confirms->link, .published = confirms->published};
}

void confirms_expect(Confirms *confirms, Publication *publication)
{
    publication->outcome = OUTCOME_IN_DOUBT;
    Sent sent = {.publication = publication};
    ARENA_APPEND(confirms->arena, confirms->sent, confirms->sent_count, sent);
    confirms->unanswered++;
    (*confirms->published)++;
}

bool confirms_was_nacked(const Publication *publication)
{
    return publication->outcome == OUTCOME_IN_DOUBT && publication->reason == nacked;
}

bool confirms_outlived_nack(const Confirms *confirms, const char *queue)
{
    size_t latest_confirm = 0; /* Among the publications before this one. */
    for (size_t i = 0; i < confirms->sent_count; i++) {
        const Sent *sent = &confirms->sent[i];
        if (!g_str_equal(sent->publication->target->queue, queue))
            continue;
        if (sent->publication->outcome == OUTCOME_CONFIRMED)
            latest_confirm = MAX(latest_confirm, sent->answer_number);
        else if (confirms_was_nacked(sent->publication))
            return latest_confirm > sent->answer_number;
    }
    return false;
}

static void decide(Confirms *confirms, Sent *sent, Outcome outcome, const char *reason)
{
    if (sent->answer_number > 0)
        return;
    sent->answer_number = ++confirms->answers;
    sent->publication->outcome = outcome;
    sent->publication->reason = reason;
    confirms->unanswered--;
}

void confirms_abandon(Confirms *confirms, const char *reason)
{
    reason = arena_strdup(confirms->arena, reason);
    for (size_t i = 0; i < confirms->sent_count; i++)
        decide(confirms, &confirms->sent[i], OUTCOME_IN_DOUBT, reason);
    confirms->sent = NULL;
    confirms->sent_count = confirms->answered_below = confirms->returned_below = 0;
}

static void take_confirm(Confirms *confirms, uint64_t tag, bool multiple, bool taken)
{
    uint64_t earlier = *confirms->published - confirms->sent_count;
    if (tag <= earlier || tag > *confirms->published)
        return;
    size_t end = (size_t)(tag - earlier);
    for (size_t i = multiple ? confirms->answered_below : end - 1; i < end; i++)
        decide(confirms, &confirms->sent[i], taken ? OUTCOME_CONFIRMED : OUTCOME_IN_DOUBT,
               taken ? NULL : nacked);
    confirms->saw_nack |= !taken;
    if (multiple)
        confirms->answered_below = MAX(confirms->answered_below, end);
}

static Bytes returned_mark(const amqp_basic_properties_t *properties, const char *name)
{
    int count = properties->_flags & AMQP_BASIC_HEADERS_FLAG ? properties->headers.num_entries : 0;
    for (int i = 0; i < count; i++) {
        const amqp_table_entry_t *entry = &properties->headers.entries[i];
        if (bytes_is(from_amqp(entry->key), name) && entry->value.kind == AMQP_FIELD_KIND_UTF8)
            return from_amqp(entry->value.value.bytes);
    }
    return BYTES("");
}

/* A return has no number. Returns come in the order of publishing, each before its ack. */
static void take_return(Confirms *confirms, const amqp_basic_properties_t *properties)
{
    confirms->saw_lost_route = true;
    while (confirms->returned_below < confirms->sent_count) {
        Sent *sent = &confirms->sent[confirms->returned_below++];
        const Publication *publication = sent->publication;
        const char *name = publication->is_return ? RETURN_HEADER
                           : publication->is_copy ? COPY_HEADER
                                                  : REPLAY_HEADER;
        if (sent->answer_number == 0 &&
            bytes_equal(header_bytes(header_first(publication->message, name)),
                        returned_mark(properties, name))) {
            decide(confirms, sent, OUTCOME_FAILED,
                   arena_printf(confirms->arena,
                                publication->target->topic ? "exchange %s has no queue for its key"
                                                           : "queue %s does not exist",
                                publication->target->queue));
            return;
        }
    }
}

/* With several unanswered, the broker may have routed those before the one it refused. */
static void take_channel_close(Confirms *confirms)
{
    const char *reason =
        arena_printf(confirms->arena, "RabbitMQ refused: %s", confirms->link->refusal.text);
    Sent *last = confirms->sent_count > 0 ? &confirms->sent[confirms->sent_count - 1] : NULL;
    confirms->saw_lost_route |= confirms->link->refusal.code == AMQP_NOT_FOUND;
    if (last && confirms->unanswered == 1)
        decide(confirms, last, OUTCOME_FAILED, reason);
    confirms_abandon(confirms, reason);
}

static void take_frame(Confirms *confirms, const amqp_frame_t *frame)
{
    if (frame->channel != CHANNEL_MAIN)
        return;
    if (frame->frame_type == AMQP_FRAME_HEADER) {
        take_return(confirms, frame->payload.properties.decoded);
    } else if (frame_method(frame) == AMQP_BASIC_ACK_METHOD) {
        const amqp_basic_ack_t *ack = frame->payload.method.decoded;
        take_confirm(confirms, ack->delivery_tag, ack->multiple, true);
    } else if (frame_method(frame) == AMQP_BASIC_NACK_METHOD) {
        const amqp_basic_nack_t *nack = frame->payload.method.decoded;
        take_confirm(confirms, nack->delivery_tag, nack->multiple, false);
    } else if (frame_method(frame) == AMQP_CHANNEL_CLOSE_METHOD) {
        take_channel_close(confirms);
    }
}

static bool take_frames(Confirms *confirms, bool until_answered, Error *err)
{
    Link *link = confirms->link;
    for (;;) {
        bool must_wait = until_answered ? confirms->unanswered > 0 : *link->blocked_by != '\0';
        amqp_frame_t frame;
        if (until_answered && !must_wait)
            return true;
        if (!link_read(link, must_wait ? link->timeout_us : 0, &frame, err))
            return false;
        if (frame.frame_type == 0)
            return !must_wait || link_give_up(link, err);
        take_frame(confirms, &frame);
    }
}

bool confirms_take(Confirms *confirms, Error *err)
{
    return take_frames(confirms, false, err);
}

bool confirms_await(Confirms *confirms, Error *err)
{
    return take_frames(confirms, true, err);
}
