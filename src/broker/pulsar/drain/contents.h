/* broker/pulsar/drain/contents.h: the messages of a parcel, one at a time. Pure.
 *
 * Every parcel gives at least one. One that cannot be unpacked gives exactly one, which holds the
 * payload and the metadata as they came. */
#pragma once
#include "base/wire.h"
#include "broker/pulsar/drain/parcel.h"
#include "letter/letter.h"

typedef struct {
    PulsarParcel *parcel; /* NULL when it is not open. */
    const char *defect;   /* Why it could not be unpacked, as a clause; or NULL. */
    bool is_batch;
    int count;
    int taken;
    GBytes *inflated;
    WireReader rest;
} PulsarContents;

/* It takes the parcel. */
PulsarContents pulsar_contents_open(PulsarParcel *parcel);
/* While fewer than `count` are taken. The message is all in `arena`. */
Message *pulsar_contents_next(PulsarContents *contents, Arena *arena);
void pulsar_contents_close(PulsarContents *contents);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PulsarContents, pulsar_contents_close)
