/* broker/rabbitmq/amqp/link.h: one connection, read frame by frame, with deadlines. */
#pragma once
#include "base/bytes.h"
#include "broker/driver.h"
#include "broker/rabbitmq/amqp/watchdog.h"
#include "broker/rabbitmq/settings.h"

#include <amqp.h>

enum {
    CHANNEL_MAIN = 1, /* Deliveries, or publishes and their confirms. */
    CHANNEL_SPARE,    /* Questions, since RabbitMQ says no by closing the channel. */
    CHANNEL_COUNT,
};

typedef struct {
    amqp_connection_state_t state;
    Watchdog *watchdog;
    int64_t timeout_us;
    bool broken;
    amqp_channel_t last_channel; /* Of the last frame that was read. */
    bool channel_is_open[CHANNEL_COUNT];
    /* Why the broker has stopped reading; empty while it reads. */
    char blocked_by[SHORT_STRING_MAX + 1];
    /* Why the broker last closed a channel. After a call that it answered, the code is 0. */
    struct {
        uint16_t code;
        char text[SHORT_STRING_MAX + 1];
    } refusal;
} Link;

/* After any error below, the link can only be closed. */
MUST_USE bool link_open(const RabbitSettings *settings, const char *name, int heartbeat_s,
                        Link **out, Error *err);
void link_close(Link *link);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Link, link_close)

/* The next frame, valid until the next read; its type is 0 when none came within `wait_us`.
 * Heartbeats flow meanwhile. A channel's closing and a block are noted, and passed on too. */
MUST_USE bool link_read(Link *link, int64_t wait_us, amqp_frame_t *frame, Error *err);
/* The frame's method, or 0. */
amqp_method_number_t frame_method(const amqp_frame_t *frame);
/* Fails with the reason why the broker may have been silent. */
bool link_give_up(Link *link, Error *err);

MUST_USE bool link_send(Link *link, amqp_channel_t channel, amqp_method_number_t method,
                        void *arguments, Error *err);
MUST_USE bool link_send_heartbeat(Link *link, Error *err);
/* With `mandatory`. */
MUST_USE bool link_publish(Link *link, amqp_channel_t channel, Bytes exchange, Bytes routing_key,
                           const amqp_basic_properties_t *properties, Bytes body, Error *err);

/* Opens the channel if need be, sends a method and waits for its answer, passing over all other
 * frames: so only while no delivery or confirm is due. `*answer` is NULL after a refusal. */
MUST_USE bool link_call(Link *link, amqp_channel_t channel, amqp_method_number_t method,
                        void *arguments, const void **answer, Error *err);
/* The same, where a refusal is an error. */
MUST_USE bool link_demand(Link *link, amqp_channel_t channel, amqp_method_number_t method,
                          void *arguments, Error *err);
MUST_USE bool link_close_channel(Link *link, amqp_channel_t channel, Error *err);

bool link_is_queue_name(Bytes name);
/* A call on the spare channel that creates nothing. */
MUST_USE bool link_find_queue(Link *link, Bytes name, QueueFacts *out, Error *err);
/* What the answer to that call says, or else the refusal. */
QueueFacts link_queue_facts(const Link *link, const amqp_queue_declare_ok_t *found);
/* After that call found no queue: whether there is one, whose process or node is down. */
bool link_found_queue_down(const Link *link);
/* The same for a QueueLookup. It opens `*link` if that is NULL, and closes it after an error. */
Presence link_ask_presence(const RabbitSettings *settings, const char *broker, Link **link,
                           const char *queue);
