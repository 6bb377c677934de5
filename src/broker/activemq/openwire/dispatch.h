/* broker/activemq/openwire/dispatch.h: a message as the broker delivers it. */
#pragma once
#include "broker/activemq/openwire/destination.h"
#include "letter/letter.h"

typedef struct {
    uint64_t consumer; /* The number that dlo gave its subscription. */
    Destination from;
    /* As it was encoded, for the acknowledgement. Empty when it could not be read. */
    Bytes encoded_id;
    /* What the broker knows it by. `message->id` differs when the sender chose another. */
    Bytes broker_id;
    Destination original; /* Where it was before the broker moved it. */
    int64_t enqueued_ms;  /* When it entered the queue that it came from; 0 when not known. */
    Destination subject;  /* Of an advisory: the destination, or what the consumer reads. */
    Bytes subscription;   /* Of an advisory about a durable subscriber: "CLIENT-ID:NAME". */
    bool is_bridge;       /* Of an advisory about a consumer: it stands for another broker's. */
    /* Always there, with `jms`. When the frame could not be read, that is its body. */
    Message *message;
    const char *defect; /* Or NULL. */
} Dispatch;

/* Takes any bytes as the fields of a WIRE_DISPATCH frame, and copies them. False only for one that
 * says that it holds no message. */
bool dispatch_read(Arena *arena, Bytes fields, Dispatch *out);
