/* broker/pulsar/drain/parcel.c: each has its own arena, since each is kept for its own time. */
#include "broker/pulsar/drain/parcel.h"

enum {
    ARENA_OVERHEAD_BYTES = 8 << 10
};

static int compare_signed(uint64_t a, uint64_t b)
{
    return ((int64_t)a > (int64_t)b) - ((int64_t)a < (int64_t)b);
}

int pulsar_place_compare(PulsarPlace a, PulsarPlace b)
{
    return a.ledger != b.ledger ? compare_signed(a.ledger, b.ledger)
                                : compare_signed(a.entry, b.entry);
}

PulsarParcel *pulsar_parcel_new(uint64_t consumer_id, PulsarPlace place, Bytes entry)
{
    Arena *arena = arena_new();
    PulsarParcel *parcel = ARENA_NEW(arena, PulsarParcel, 1);
    *parcel = (PulsarParcel){.arena = arena, .consumer_id = consumer_id, .place = place};
    parcel->entry = pulsar_entry_read(arena, bytes_copy(arena, entry));
    if (parcel->entry.checksum_is_wrong)
        parcel->defect = "its checksum is wrong";
    else if (!parcel->entry.metadata)
        parcel->defect = "its metadata is damaged";
    return parcel;
}

void pulsar_parcel_free(PulsarParcel *parcel)
{
    if (parcel)
        arena_free(parcel->arena);
}

size_t pulsar_parcel_size(const PulsarParcel *parcel)
{
    return ARENA_OVERHEAD_BYTES + arena_size(parcel->arena);
}

uint32_t pulsar_parcel_permits(const PulsarParcel *parcel)
{
    const PulsarMetadata *metadata = parcel->entry.metadata;
    return metadata ? (uint32_t)MAX(metadata->batch_size, 1) : 1;
}
