/* broker/pulsar/wire/frame.h: frames, which hold a command and sometimes an entry after it. */
#pragma once
#include "broker/pulsar/wire/protocol.pb-c.h"
#include "protobuf/proto.h"

enum {
    /* Of a message or a batch that is unpacked. Pulsar's own limit on an entry is 5 MiB, unless
     * it is raised. */
    PULSAR_PAYLOAD_BYTES_MAX = 64 << 20,
    PULSAR_FRAME_BYTES_MAX = PULSAR_PAYLOAD_BYTES_MAX + (1 << 20),
};

typedef struct {
    /* NULL when there is no frame. The member that goes with a type that dlo knows is set. */
    const PulsarCommand *command;
    Bytes entry;       /* What follows the command. */
    bool is_too_large; /* Only for a MESSAGE, which then has no `entry`. */
} PulsarFrame;

/* Reads the frame that `bytes` begin with. `*size` is 0 while it is not whole. A frame past
 * `bytes_max` is refused, unless it is a MESSAGE: that is given as soon as its command is whole,
 * and
 * `*size` bytes are then to be skipped. `*out` points into `arena` and `bytes`. */
MUST_USE bool pulsar_frame_read(Arena *arena, Bytes bytes, size_t bytes_max, PulsarFrame *out,
                                size_t *size, Error *err);

typedef struct {
    const PulsarMetadata *metadata; /* NULL when it cannot be read: `payload` is then all of it. */
    Bytes packed_metadata;
    Bytes payload;
    bool checksum_is_wrong;
} PulsarEntry;
/* It points into `arena` and `bytes`. */
PulsarEntry pulsar_entry_read(Arena *arena, Bytes bytes);

/* `body` is any member of PulsarCommand, and `type` says which. */
void pulsar_frame_put(GString *out, PulsarCommand__Type type, const void *body);
void pulsar_frame_put_entry(GString *out, PulsarCommand__Type type, const void *body,
                            const PulsarMetadata *metadata, Bytes payload);
