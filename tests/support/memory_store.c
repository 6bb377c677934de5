/* support/memory_store.c: the steps of store/intake/, without the SQL. */
#include "support/memory_store.h"

#include "protobuf/proto.h"
#include "store/blocks/part.h"

StoredLetter *memory_store_find(const MemoryStore *store, Id id)
{
    for (size_t i = 0; i < store->count; i++)
        if (id_equal(store->letters[i]->status.id, id))
            return store->letters[i];
    return NULL;
}

void stored_apply(StoredLetter *stored, LetterEvent event)
{
    letter_apply(&stored->status, event);
    stored->letter->state = stored->status.state;
    stored->letter->doubt = stored->status.doubt;
}

void stored_claim(const MemoryStore *store, StoredLetter *stored, Id job, const char *target,
                  const Message *sent)
{
    stored_apply(stored, LETTER_CLAIMED);
    stored->status.job = job;
    stored->target = target;
    stored->sent_at_us = store->now_us;
    stored->sent = sent_digest_of(sent);
}

static LastSend last_send_of(const StoredLetter *stored, const Letter *arrival)
{
    const LetterStatus *status = &stored->status;
    const char *queue = arrival->origin->queue;
    return (LastSend){status->id,
                      status->state,
                      status->doubt,
                      stored->letter->replay_count,
                      status->job,
                      stored->sent_at_us,
                      stored->sent,
                      g_strcmp0(stored->target, queue) == 0,
                      g_str_equal(stored->letter->origin->queue, queue)};
}

static Lineage find_lineage(const MemoryStore *store, const Letter *letter)
{
    Lineage lineage = lineage_of(letter);
    const StoredLetter *named = memory_store_find(store, lineage.mark.letter);
    if (named) {
        LastSend send = last_send_of(named, letter);
        lineage_follow_header(&lineage, letter, &send);
    }
    for (int closed = 0; closed < 2 && lineage_needs_id(&lineage, letter); closed++) {
        for (size_t i = store->count; i-- > 0;) {
            const StoredLetter *stored = store->letters[i];
            LastSend send = last_send_of(stored, letter);
            if ((send.state == STATE__STATE_DIED_AGAIN) == closed &&
                bytes_equal(stored->letter->message->id, letter->message->id) &&
                lineage_follow_id(&lineage, letter, &send))
                return lineage;
        }
    }
    return lineage;
}

static const StoredKey *find_key(const MemoryStore *store, Id key)
{
    for (size_t i = 0; i < store->key_count; i++)
        if (id_equal(store->keys[i].key, key))
            return &store->keys[i];
    return NULL;
}

/* The letter that it repeats, if any. `*key` becomes the free one that it is to hold, or no id. */
static StoredLetter *find_original(const MemoryStore *store, const Arrival *arrival, Id *key,
                                   Lineage *lineage)
{
    *key = arrival->identity == IDENTITY_NONE ? (Id){0} : arrival->key;
    for (const StoredKey *known = NULL; (known = find_key(store, *key));) {
        KeyHolder holder = {known->fingerprint, known->by_redelivery,
                            last_send_of(known->letter, arrival->letter)};
        KeyVerdict verdict = identity_judge(arrival, &holder, key, lineage);
        if (verdict == KEY_DUPLICATE)
            return known->letter;
        if (verdict == KEY_OWN_LETTER)
            *key = (Id){0};
    }
    return NULL;
}

static StoredLetter *find_partner(const MemoryStore *store, Part *arrival)
{
    g_autofree Part *parts = g_new(Part, store->count + 1);
    for (size_t i = 0; i < store->count; i++) {
        const StoredLetter *stored = store->letters[i];
        LastSend send = last_send_of(stored, arrival->letter);
        parts[i] = part_of_stored(stored->letter, last_send_time_us(&send), stored->waits,
                                  stored->was_near_miss);
    }
    parts[store->count] = *arrival;
    parts_pair(parts, store->count + 1, store->pairing_window_us);
    for (size_t i = 0; i < store->count; i++) {
        store->letters[i]->waits = parts[i].waits;
        store->letters[i]->was_near_miss = parts[i].was_near_miss;
    }
    *arrival = parts[store->count];
    return arrival->partner ? store->letters[arrival->partner - parts] : NULL;
}

static void complete(StoredLetter *stored, const Letter *second)
{
    Letter first = *stored->letter;
    parts_merge(stored->letter, first.source ? second : &first, first.source ? &first : second);
    stored->status.revision++;
}

static StoredLetter *add_letter(MemoryStore *store, Part *part)
{
    Lineage *lineage = &part->lineage;
    StoredLetter *previous = lineage->link ? memory_store_find(store, lineage->mark.letter) : NULL;
    if (previous && lineage_closes(lineage, previous->status.state))
        stored_apply(previous, LETTER_DIED_AGAIN);
    Letter *letter = proto_copy(store->arena, part->letter);
    letter->id = id_format(store->arena, part->id);
    letter->previous_id = previous ? previous->letter->id : "";
    letter->replay_count = lineage->replay_count;
    letter->state = STATE__STATE_OPEN;
    letter->doubt =
        lineage->is_doubtful ? DOUBT__DOUBT_POSSIBLE_REDELIVERY : DOUBT__DOUBT_UNSPECIFIED;
    StoredLetter *stored = ARENA_NEW(store->arena, StoredLetter, 1);
    *stored = (StoredLetter){
        .status = {.id = part->id, .state = letter->state, .doubt = letter->doubt, .revision = 1},
        .letter = letter,
        .waits = part->waits && !lineage->is_doubtful};
    ARENA_APPEND(store->arena, store->letters, store->count, stored);
    return stored;
}

StoredLetter *memory_store_add(MemoryStore *store, const Arrival *arrival)
{
    Lineage lineage = find_lineage(store, arrival->letter);
    Id key;
    StoredLetter *stored = find_original(store, arrival, &key, &lineage);
    if (stored)
        return stored;
    Part part = part_of_arrival(id_new(store->now_us), arrival->letter, lineage);
    part.waits &= arrival_may_pair(arrival, &lineage);
    stored = arrival_may_pair(arrival, &lineage) ? find_partner(store, &part) : NULL;
    if (stored)
        complete(stored, proto_copy(store->arena, arrival->letter));
    else
        stored = add_letter(store, &part);
    if (id_is_set(key)) {
        StoredKey held = {key, stored, arrival->fingerprint, arrival->identity != IDENTITY_FIRST};
        ARENA_APPEND(store->arena, store->keys, store->key_count, held);
    }
    return stored;
}
