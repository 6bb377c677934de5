/* broker/activemq/openwire/frame.h: what a broker sends, other than messages. */
#pragma once
#include "broker/activemq/openwire/wire.h"

typedef struct {
    WireType type; /* WIRE_NULL when there is no frame. */
    Bytes fields;  /* After the type. */
} AmqFrame;

/* The size of the frame that `bytes` begin with, its length included; 0 while it is not whole. */
size_t frame_split(Bytes bytes, AmqFrame *out);

/* What the broker's first frame says. */
typedef struct {
    uint32_t version;
    int64_t inactivity_ms;   /* 0: it needs no keep-alives. */
    int64_t frame_bytes_max; /* 0: no limit. */
} Greeting;
bool frame_read_greeting(Arena *arena, AmqFrame frame, Greeting *out);

/* For WIRE_BROKER_INFO. */
bool frame_is_from_artemis(AmqFrame frame);
/* For WIRE_CONSUMER_CONTROL: the number of the consumer that it closes, or 0. */
uint64_t frame_closed_consumer(Arena *arena, AmqFrame frame);

/* A response, or a WIRE_CONNECTION_ERROR, which answers no command in particular. */
typedef struct {
    uint32_t command; /* 0 when it names none. */
    bool is_connection_error;
    /* The Java exception, as "SimpleName: message"; empty when the command succeeded. */
    char refusal[320];
} Answer;
/* False for a frame of any other type. */
bool frame_read_answer(AmqFrame frame, Answer *out);
