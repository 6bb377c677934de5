/* broker/rabbitmq/delivery.h: one delivered message, from its frames to an arrival. */
#pragma once
#include "broker/rabbitmq/link.h"

typedef struct {
    Arena *arena; /* Holds all of it, this struct too. */
    uint64_t tag;
    bool redelivered;
    Bytes exchange;
    Bytes routing_key;
    Letter *letter;
    size_t body_filled;
} Delivery;

Delivery *delivery_begin(const char *broker, const char *queue, const amqp_basic_deliver_t *method);
void delivery_free(Delivery *delivery);

/* Takes its header frame, and then each body frame. */
MUST_USE bool delivery_add(Delivery *delivery, const amqp_frame_t *frame, Error *err);
bool delivery_is_whole(const Delivery *delivery);

/* Once it is whole. `known_origin` may be NULL. */
Arrival delivery_to_arrival(Delivery *delivery, const char *known_origin);
