/* broker/pulsar/drain/parcel.h: an entry that was delivered, or all chunks of one message. */
#pragma once
#include "broker/pulsar/wire/frame.h"

/* Where an entry lies in its topic. */
typedef struct {
    uint64_t ledger;
    uint64_t entry;
} PulsarPlace;

/* Below, at or above zero, as strcmp. Before a ledger's first entry comes entry -1. */
int pulsar_place_compare(PulsarPlace a, PulsarPlace b);

typedef struct {
    Arena *arena; /* All of it is in there. */
    uint64_t consumer_id;
    PulsarPlace place; /* For chunks, the last one's. */
    /* The other entries that are acknowledged with it. */
    PulsarPlace *chunk_places;
    size_t chunk_place_count;
    PulsarEntry entry;
    const char *defect; /* Why it is not to be unpacked, as a clause; or NULL. */
} PulsarParcel;

/* It copies `entry`. */
PulsarParcel *pulsar_parcel_new(uint64_t consumer_id, PulsarPlace place, Bytes entry);
void pulsar_parcel_free(PulsarParcel *parcel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PulsarParcel, pulsar_parcel_free)

/* The memory that it takes. */
size_t pulsar_parcel_size(const PulsarParcel *parcel);
/* How many of its consumer's permits the broker used for it. */
uint32_t pulsar_parcel_permits(const PulsarParcel *parcel);
