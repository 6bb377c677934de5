/* broker/rabbitmq/drain/channels.h: the channels of a connection that drains share. Each drain has
 * a pair, since RabbitMQ says no by closing a channel, and acknowledges by the channel. Nothing
 * here waits for an answer. */
#pragma once
#include "broker/rabbitmq/amqp/link.h"

typedef enum {
    CHANNEL_IS_CLOSED,
    CHANNEL_IS_OPEN,
    CHANNEL_IS_CLOSING, /* What still comes on it means nothing. */
} ChannelState;

typedef struct {
    Link *link;
    amqp_channel_t number;
    ChannelState state;
} Channel;

typedef struct {
    Channel main;  /* Deliveries. */
    Channel spare; /* Questions. */
    void *user;    /* Or NULL. */
} ChannelPair;

typedef struct {
    ChannelPair *pairs;
    size_t count;
} Channels;

/* For a link that has just logged in: that many pairs, or as many as the broker allows. */
Channels channels_prepare(Arena *arena, Link *link, size_t wanted);
/* NULL when every pair is in use or still closing. */
ChannelPair *channels_take(Channels channels, void *user);
MUST_USE bool channels_give_back(ChannelPair *pair, Error *err);
/* Follows closings. Gives the user that the frame is for, or NULL. */
void *channels_route(Channels channels, const amqp_frame_t *frame);
/* Waits a few seconds for the broker, which has then seen every acknowledgement. */
void channels_close_all(Channels channels, Link *link);

/* Opens the channel if it is closed. It must not be closing. */
MUST_USE bool channel_send(Channel *channel, amqp_method_number_t method, void *arguments,
                           Error *err);
/* If it is open. */
MUST_USE bool channel_close(Channel *channel, Error *err);
