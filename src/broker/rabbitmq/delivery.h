/* broker/rabbitmq/delivery.h: one delivered message, from its frames to an arrival. */
#pragma once
#include "broker/rabbitmq/amqp/link.h"

/* The tag of every drain's consumer. */
#define DRAIN_CONSUMER_TAG "dlo-drain"

typedef struct {
    Arena *arena; /* Holds all of it, this struct too. */
    uint64_t tag;
    bool redelivered;
    Letter *letter;
    size_t body_filled;
} Delivery;

/* Lets the link take any delivery. Only once its channels have been used: the library sizes their
 * buffers by this. */
void delivery_allow_large_frames(Link *link);

Delivery *delivery_begin(const char *broker, const char *queue, const amqp_basic_deliver_t *method);
void delivery_free(Delivery *delivery);

/* Takes its header frame, and then each body frame. */
MUST_USE bool delivery_add(Delivery *delivery, const amqp_frame_t *frame, Error *err);
bool delivery_is_whole(const Delivery *delivery);

/* Once it is whole. */
Arrival delivery_to_arrival(Delivery *delivery, const Interpreter *interpreter);
/* A digest of its queue and of all that a redelivery keeps. `ignored_header` may be NULL. */
Id delivery_key(const Letter *letter, const char *ignored_header);
