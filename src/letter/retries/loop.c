/* letter/retries/loop.c: counts sends out and returns in, for each trait. */
#include "letter/retries/loop.h"

#include "base/clock.h"

enum {
    COMMON_STRANGERS = 3,
    NEAR_ALTERNATIONS = 3,
};
/* How long after a send weak evidence of its return counts. */
#define RECENT_US (10 * MINUTE_US)
#define AT_ONCE_US (10 * SECOND_US)

struct LoopMemory {
    Arena *arena;
    GHashTable *by_key; /* Keys are SHA-256 digests, which no sender can choose. */
    GPtrArray *records;
};

LoopMemory *loop_memory_new(void)
{
    LoopMemory *memory = g_new(LoopMemory, 1);
    *memory =
        (LoopMemory){arena_new(), g_hash_table_new(g_int64_hash, g_int64_equal), g_ptr_array_new()};
    return memory;
}

void loop_memory_free(LoopMemory *memory)
{
    if (!memory)
        return;
    g_ptr_array_unref(memory->records);
    g_hash_table_unref(memory->by_key);
    arena_free(memory->arena);
    g_free(memory);
}

LoopRecord *loop_memory_find(const LoopMemory *memory, int64_t key)
{
    return g_hash_table_lookup(memory->by_key, &key);
}

LoopRecord *loop_memory_get(LoopMemory *memory, int64_t key)
{
    LoopRecord *record = loop_memory_find(memory, key);
    if (record)
        return record;
    record = ARENA_NEW(memory->arena, LoopRecord, 1);
    record->key = key;
    g_hash_table_insert(memory->by_key, &record->key, record);
    g_ptr_array_add(memory->records, record);
    return record;
}

const GPtrArray *loop_memory_records(const LoopMemory *memory)
{
    return memory->records;
}

static bool is_common(const LoopRecord *record)
{
    return record->strangers >= COMMON_STRANGERS;
}

/* A letter that arrived before a send is not its return. */
static uint32_t sends_before(const LoopRecord *record, int64_t arrived_us)
{
    if (!record || is_common(record) || record->sends == 0)
        return 0;
    return arrived_us > record->time_us ? record->sends : record->sends - 1;
}

static bool has_lapsed(const LoopRecord *record, TraitKind kind, int64_t at_us)
{
    return (kind == TRAIT_PART || kind == TRAIT_ALIKE) && at_us - record->time_us > RECENT_US;
}

/* One message that fails again and again must not make its own traits common. */
static void note_stranger(LoopRecord *record, TraitKind kind, const Traits *traits)
{
    if (kind == TRAIT_SAME || is_common(record) || record->last_stranger == traits->message)
        return;
    record->strangers++;
    record->last_stranger = traits->message;
}

static bool take_return(LoopRecord *record, TraitKind kind, int64_t arrived_us)
{
    if (sends_before(record, arrived_us) == 0 || has_lapsed(record, kind, arrived_us))
        return false;
    uint32_t *out =
        arrived_us > record->time_us && record->out > 0 ? &record->out : &record->out_before;
    if (*out > 0) {
        --*out;
        return true;
    }
    /* A consumer may answer one send with two copies. */
    return kind == TRAIT_SAME && arrived_us - record->time_us <= RECENT_US;
}

static uint32_t alternations_max(const Traits *traits)
{
    return traits->has_subject ? LOOP_ALTERNATIONS_OF_SUBJECTS : LOOP_ALTERNATIONS;
}

static uint32_t alternations(const LoopRecord *place, const Traits *traits)
{
    return place && place->sends >= alternations_max(traits) ? place->sends : 0;
}

static LoopCount note_at_place(LoopRecord *place, const Traits *traits, int64_t arrived_us,
                               bool is_linked)
{
    if (!place)
        return (LoopCount){0};
    int64_t gap_us = arrived_us - place->time_us;
    if (is_linked || place->out == 0 || gap_us <= 0 || gap_us > AT_ONCE_US)
        place->sends = 0;
    place->out = 0;
    place->is_changed = true;
    return (LoopCount){.sends = alternations(place, traits),
                       .gap_us = gap_us,
                       .nears_alternations =
                           place->sends + NEAR_ALTERNATIONS == alternations_max(traits)};
}

LoopCount loop_note_arrival(LoopMemory *memory, const Traits *traits, int64_t arrived_us,
                            bool is_linked)
{
    LoopCount count =
        note_at_place(loop_memory_find(memory, traits->place), traits, arrived_us, is_linked);
    for (const Trait *trait = traits->items; trait < traits->items + traits->count; trait++) {
        LoopRecord *record = loop_memory_find(memory, trait->key);
        if (!record)
            continue;
        record->is_changed = true;
        bool is_return = take_return(record, trait->kind, arrived_us);
        if (!is_return && !is_linked)
            note_stranger(record, trait->kind, traits);
        uint32_t sends = is_return && !is_linked ? sends_before(record, arrived_us) : 0;
        if (sends > count.sends) {
            count.sends = sends;
            count.gap_us = arrived_us - record->time_us;
        }
        if (trait->kind == TRAIT_SAME || trait->kind == TRAIT_SUBJECT)
            count.sure_sends = MAX(count.sure_sends, sends);
    }
    count.gap_us = MAX(count.gap_us, 0);
    return count;
}

uint32_t loop_recount(const LoopMemory *memory, const Traits *traits, int64_t arrived_us)
{
    uint32_t most = alternations(loop_memory_find(memory, traits->place), traits);
    for (size_t i = 0; i < traits->count; i++) {
        uint32_t sends = sends_before(loop_memory_find(memory, traits->items[i].key), arrived_us);
        most = MAX(most, sends);
    }
    return most;
}

static void note_trait_sent(LoopRecord *record, TraitKind kind, uint32_t sends, int64_t now_us)
{
    if (is_common(record) || has_lapsed(record, kind, now_us))
        record->out = record->out_before = 0;
    /* With nothing out the count may fall: a new message begins its own. */
    if (sends > record->sends || record->out + record->out_before == 0) {
        record->out_before += record->out;
        record->out = 0;
        record->sends = sends;
        record->time_us = now_us;
    }
    ++*(sends == record->sends ? &record->out : &record->out_before);
    record->is_changed = true;
}

void loop_note_send(LoopMemory *memory, const Traits *traits, uint32_t sends, int64_t now_us)
{
    LoopRecord *place = loop_memory_get(memory, traits->place);
    place->sends = place->out > 0 ? 1 : place->sends + 1;
    place->out = 1;
    place->time_us = now_us;
    place->is_changed = true;

    for (const Trait *trait = traits->items; trait < traits->items + traits->count; trait++) {
        LoopRecord *record = loop_memory_get(memory, trait->key);
        /* Its arrival has told of it already, unless it is patched or goes to another queue. */
        if (record->sends == 0)
            record->last_stranger = traits->message;
        else if (sends == 0)
            note_stranger(record, trait->kind, traits);
        note_trait_sent(record, trait->kind, sends + 1, now_us);
    }
}
