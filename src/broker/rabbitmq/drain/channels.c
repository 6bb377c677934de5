/* broker/rabbitmq/drain/channels.c: a channel's number is used again only once both sides have
 * closed it. */
#include "broker/rabbitmq/drain/channels.h"

#include "base/clock.h"
#include "broker/rabbitmq/delivery.h"

enum {
    SMALLEST_FRAME_MAX = 4096
};

#define CLOSE_TIMEOUT_US (3 * SECOND_US)

/* The library gives a channel a buffer of the largest frame's size when it sees the channel's first
 * frame, and takes larger frames all the same. So it is shown an empty frame on each channel while
 * that size is small: a thousand drains would otherwise cost 256 MB. */
static void keep_buffers_small(Link *link, size_t channel_count)
{
    int status = amqp_tune_connection(link->state, amqp_get_channel_max(link->state),
                                      SMALLEST_FRAME_MAX, amqp_get_heartbeat(link->state));
    for (size_t number = 1; status >= 0 && number <= channel_count; number++) {
        uint8_t empty[] = {
            AMQP_FRAME_HEARTBEAT, (uint8_t)(number >> 8), (uint8_t)number, 0, 0, 0, 0,
            AMQP_FRAME_END};
        amqp_frame_t frame;
        status = amqp_handle_input(link->state, (amqp_bytes_t){sizeof empty, empty}, &frame);
    }
    if (status < 0)
        g_error("no memory for a connection to RabbitMQ");
    delivery_allow_large_frames(link);
}

Channels channels_prepare(Arena *arena, Link *link, size_t wanted)
{
    size_t allowed = (size_t)amqp_get_channel_max(link->state);
    size_t count = allowed == 0 ? wanted : CLAMP(allowed / 2, 1, wanted);
    Channels channels = {ARENA_NEW(arena, ChannelPair, count), count};
    for (size_t i = 0; i < count; i++)
        channels.pairs[i] =
            (ChannelPair){.main = {link, (amqp_channel_t)(2 * i + 1), CHANNEL_IS_CLOSED},
                          .spare = {link, (amqp_channel_t)(2 * i + 2), CHANNEL_IS_CLOSED}};
    keep_buffers_small(link, 2 * count);
    return channels;
}

ChannelPair *channels_take(Channels channels, void *user)
{
    for (ChannelPair *pair = channels.pairs; pair < channels.pairs + channels.count; pair++) {
        if (!pair->user && pair->main.state == CHANNEL_IS_CLOSED &&
            pair->spare.state == CHANNEL_IS_CLOSED) {
            pair->user = user;
            return pair;
        }
    }
    return NULL;
}

bool channels_give_back(ChannelPair *pair, Error *err)
{
    pair->user = NULL;
    return channel_close(&pair->main, err) && channel_close(&pair->spare, err);
}

void *channels_route(Channels channels, const amqp_frame_t *frame)
{
    if (frame->channel == 0 || frame->channel > 2 * channels.count)
        return NULL;
    ChannelPair *pair = &channels.pairs[(frame->channel - 1) / 2];
    Channel *channel = frame->channel == pair->main.number ? &pair->main : &pair->spare;
    bool was_open = channel->state == CHANNEL_IS_OPEN;
    /* When both sides close at once, the broker still answers dlo's closing. */
    if (frame_method(frame) ==
        (was_open ? AMQP_CHANNEL_CLOSE_METHOD : AMQP_CHANNEL_CLOSE_OK_METHOD))
        channel->state = CHANNEL_IS_CLOSED;
    return was_open ? pair->user : NULL;
}

static bool close_and_wait(Channels channels, Link *link, Error *err)
{
    int64_t deadline_us = clock_steady_us() + MIN(link->timeout_us, CLOSE_TIMEOUT_US);
    for (size_t i = 0; i < channels.count; i++)
        if (!channel_close(&channels.pairs[i].main, err))
            return false;
    for (size_t i = 0; i < channels.count; i++) {
        while (channels.pairs[i].main.state != CHANNEL_IS_CLOSED) {
            amqp_frame_t frame;
            if (clock_steady_us() > deadline_us)
                return link_give_up(link, err);
            if (!link_read(link, deadline_us - clock_steady_us(), &frame, err))
                return false;
            if (frame.frame_type != 0)
                channels_route(channels, &frame);
        }
    }
    return true;
}

void channels_close_all(Channels channels, Link *link)
{
    Error ignored;
    if (link && !link->broken && !*link->blocked_by)
        close_and_wait(channels, link, &ignored);
}

bool channel_send(Channel *channel, amqp_method_number_t method, void *arguments, Error *err)
{
    g_assert(channel->state != CHANNEL_IS_CLOSING);
    if (channel->state == CHANNEL_IS_CLOSED &&
        !link_send(channel->link, channel->number, AMQP_CHANNEL_OPEN_METHOD,
                   &(amqp_channel_open_t){0}, err))
        return false;
    channel->state = CHANNEL_IS_OPEN;
    return link_send(channel->link, channel->number, method, arguments, err);
}

bool channel_close(Channel *channel, Error *err)
{
    if (channel->state != CHANNEL_IS_OPEN)
        return true;
    channel->state = CHANNEL_IS_CLOSING;
    return link_send(channel->link, channel->number, AMQP_CHANNEL_CLOSE_METHOD,
                     &(amqp_channel_close_t){.reply_code = AMQP_REPLY_SUCCESS}, err);
}
