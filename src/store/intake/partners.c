/* store/intake/partners.c: loads the stored letters that arrivals may be halves of, has
 * letter/identity/pairing.h decide, and notes which of them wait no longer. */
#include "store/intake/batch.h"

#include "base/digest.h"
#include "letter/identity/pairing.h"
#include "store/blocks/lookups.h"
#include "store/letters/hashes.h"
#include "store/letters/letters.h"
#include "store/letters/pair_keys.h"

enum {
    /* An arrival is doubtful once more waiting parts than this do not fit it. */
    MISFITS_MAX = 500,
    CANDIDATE_BYTES = 64 << 20,
};

/* A stored letter that an arrival may belong to. */
typedef struct {
    Id letter;
    Id key; /* Under which it waits in `unpaired`, if it does. */
    bool waits;
    bool was_near_miss;
    bool hides_more;
    int64_t sent_at_us;
    Part *part; /* NULL unless it was loaded. */
} Candidate;

typedef struct {
    IntakeBatch *batch;
    Entry **seekers;
    size_t seeker_count;
    Entry **sharers; /* The seekers that have a pair key in common with a stored part. */
    size_t sharer_count;
    Candidate *candidates; /* Sorted by letter, once all are found. */
    size_t candidate_count;
    Id *crowded_keys; /* Under which parts wait that were not loaded. Sorted. */
    size_t crowded_count;
    Part *parts;
    size_t part_count;
} Pairing;

static PairKeys pair_keys_of(const Letter *letter)
{
    bool states_origin = *letter->origin->broker && *letter->origin->queue;
    return (PairKeys){pair_key_of(letter), states_origin ? origin_hash(letter->origin) : 0,
                      pair_tag_of(letter), pair_position_of(letter)};
}

static DbValue kind_sought_by(const Entry *entry)
{
    return db_int(part_kind_of(&entry->letter) == PART_REPORT ? PART_DRAINED : PART_REPORT);
}

static void add_candidate(Pairing *pairing, Candidate candidate)
{
    ARENA_APPEND(pairing->batch->arena, pairing->candidates, pairing->candidate_count, candidate);
}

static bool find_waiting(Pairing *pairing, const char *sql, DbValues values, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(pairing->batch->db, sql, values, &rows, err))
        return false;
    while (rows_next(rows)) {
        Candidate candidate = {.letter = rows_id(rows), .waits = true};
        candidate.key = rows_id(rows);
        candidate.was_near_miss = rows_bool(rows);
        candidate.hides_more = rows_bool(rows);
        add_candidate(pairing, candidate);
    }
    return true;
}

static bool find_by_key(Pairing *pairing, Error *err)
{
    DbTable sought = {.arena = pairing->batch->arena};
    for (size_t i = 0; i < pairing->sharer_count; i++) {
        const Entry *entry = pairing->sharers[i];
        const PairKeys *keys = &entry->pair_keys;
        db_table_add(&sought, DB_VALUES(db_id(keys->key), kind_sought_by(entry),
                                        db_int(keys->origin), db_int(keys->tag)));
    }
    return find_waiting(
        pairing, sql_unpaired_find,
        db_table_values(&sought,
                        DB_VALUES(db_int(MISFITS_MAX), db_int(INT64_C(1) << PAIR_TAG_CLASS_SHIFT))),
        err);
}

static bool find_by_schema_5_key(Pairing *pairing, Error *err)
{
    DbTable sought = {.arena = pairing->batch->arena};
    for (size_t i = 0; i < pairing->sharer_count; i++) {
        const Letter *letter = &pairing->sharers[i]->letter;
        Digest key = DIGEST_OF(bytes_of_string(letter->origin->broker),
                               bytes_of_string(letter->origin->queue), letter->message->id,
                               message_body(letter->message));
        db_table_add(&sought,
                     DB_VALUES(db_id(digest_id(key)), kind_sought_by(pairing->sharers[i])));
    }
    return find_waiting(pairing, sql_unpaired_by_id_find,
                        db_table_values(&sought, DB_VALUES(db_int(MISFITS_MAX))), err);
}

static bool find_by_name(Pairing *pairing, Error *err)
{
    IntakeBatch *batch = pairing->batch;
    Numbers hashes = {ARENA_NEW(batch->arena, int64_t, pairing->sharer_count), 0};
    for (size_t i = 0; i < pairing->sharer_count; i++) {
        const Entry *entry = pairing->sharers[i];
        if (entry->pair_keys.position != 0)
            hashes.items[hashes.count++] = entry->pair_keys.position;
        else if (entry->letter.message->id.len > 0)
            hashes.items[hashes.count++] =
                lookup_hash(TERM_MESSAGE_ID, NULL, entry->letter.message->id);
    }
    Id oldest = id_floor(id_time_us(batch->entries[0].id) - batch->config->dedupe_window_us);
    IdList found = {0};
    if (hashes.count > 0 &&
        !lookups_find_latest(batch->db, hashes, oldest, batch->arena, &found, err))
        return false;
    for (size_t i = 0; i < found.count; i++)
        add_candidate(pairing, (Candidate){.letter = found.items[i]});
    return true;
}

static bool has_pair_keys(const Entry *entry)
{
    return entry->letter.message && (entry->letter.source || entry->arrival->may_be_drained);
}

/* A report and its drained copy, stored concurrently, would not see each other. */
bool intake_lock_pair_keys(IntakeBatch *batch, Error *err)
{
    int64_t *keys = ARENA_NEW(batch->arena, int64_t, 2 * batch->count);
    size_t count = 0;
    for (Entry *entry = batch->entries; entry < batch->entries + batch->count; entry++) {
        if (!has_pair_keys(entry))
            continue;
        entry->pair_keys = pair_keys_of(&entry->letter);
        keys[count++] = pair_key_number(entry->pair_keys.key);
        keys[count] = entry->pair_keys.position;
        count += keys[count] != 0;
    }
    qsort(keys, count, sizeof *keys, number_order);
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++)
        if (distinct == 0 || keys[i] != keys[distinct - 1])
            keys[distinct++] = keys[i];
    return distinct == 0 || db_defer_query(batch->db, sql_pair_keys_lock,
                                           DB_VALUES(db_ints(batch->arena, keys, distinct)), err);
}

static bool is_among(Numbers sorted, int64_t key)
{
    return bsearch(&key, sorted.items, sorted.count, sizeof key, number_order) != NULL;
}

/* Usually no stored part has a seeker's body or position, and then there is nothing to ask. */
static bool find_candidates(Pairing *pairing, Error *err)
{
    IntakeBatch *batch = pairing->batch;
    g_autoptr(Rows) locked = NULL;
    if (!db_deferred_rows(batch->db, sql_pair_keys_lock, &locked, err))
        return false;
    rows_next(locked);
    Numbers shared;
    shared.items = rows_ints(locked, batch->arena, &shared.count);
    for (size_t i = 0; i < pairing->seeker_count; i++) {
        Entry *entry = pairing->seekers[i];
        if (batch->is_converting || is_among(shared, pair_key_number(entry->pair_keys.key)) ||
            is_among(shared, entry->pair_keys.position))
            ARENA_APPEND(batch->arena, pairing->sharers, pairing->sharer_count, entry);
    }
    return pairing->sharer_count == 0 || (find_by_name(pairing, err) && find_by_key(pairing, err) &&
                                          find_by_schema_5_key(pairing, err));
}

/* One letter may have been found in several ways. */
static void merge_candidates(Pairing *pairing)
{
    Candidate *all = pairing->candidates;
    size_t count = 0;
    qsort(all, pairing->candidate_count, sizeof *all, id_order);
    for (size_t i = 0; i < pairing->candidate_count; i++) {
        bool is_known = count > 0 && id_equal(all[count - 1].letter, all[i].letter);
        bool hides_more = all[i].hides_more || (is_known && all[count - 1].hides_more);
        if (!is_known || all[i].waits)
            all[is_known ? count - 1 : count++] = all[i];
        all[count - 1].hides_more = hides_more;
    }
    pairing->candidate_count = count;
}

static bool load_send_times(Pairing *pairing, const Id *ids, Error *err)
{
    IntakeBatch *batch = pairing->batch;
    g_autoptr(Rows) rows = NULL;
    if (!db_query(batch->db, sql_letters_last_sends,
                  DB_VALUES(db_ids(batch->arena, ids, pairing->candidate_count)), &rows, err))
        return false;
    while (rows_next(rows)) {
        LastSend send = last_send_read(rows, NULL);
        Candidate *candidate = bsearch(&send.letter, pairing->candidates, pairing->candidate_count,
                                       sizeof(Candidate), id_order);
        candidate->sent_at_us = last_send_time_us(&send);
    }
    return true;
}

static bool load_candidates(Pairing *pairing, Error *err)
{
    Arena *arena = pairing->batch->arena;
    size_t count = pairing->candidate_count;
    Id *ids = ARENA_NEW(arena, Id, count);
    Letter **letters = ARENA_NEW(arena, Letter *, count);
    for (size_t i = 0; i < count; i++)
        ids[i] = pairing->candidates[i].letter;
    size_t loaded = 0;
    if (!letters_load(pairing->batch->db, ids, count, CANDIDATE_BYTES, arena, letters, &loaded,
                      err) ||
        !load_send_times(pairing, ids, err))
        return false;
    pairing->crowded_keys = ARENA_NEW(arena, Id, count);
    for (size_t i = 0; i < count; i++) {
        Candidate *candidate = &pairing->candidates[i];
        if (candidate->hides_more || i >= loaded)
            pairing->crowded_keys[pairing->crowded_count++] = candidate->key;
        if (i >= loaded || !letters[i] || !letters[i]->message)
            continue;
        candidate->part = &pairing->parts[pairing->part_count++];
        *candidate->part = part_of_stored(letters[i], candidate->sent_at_us, candidate->waits,
                                          candidate->was_near_miss);
    }
    qsort(pairing->crowded_keys, pairing->crowded_count, sizeof(Id), id_order);
    return true;
}

static void pair(Pairing *pairing)
{
    Part *arrivals = pairing->parts + pairing->part_count;
    for (size_t i = 0; i < pairing->seeker_count; i++) {
        const Entry *entry = pairing->seekers[i];
        arrivals[i] = part_of_arrival(entry->id, &entry->letter, entry->lineage);
        arrivals[i].has_unseen_partners =
            pairing->crowded_count > 0 && bsearch(&entry->pair_keys.key, pairing->crowded_keys,
                                                  pairing->crowded_count, sizeof(Id), id_order);
    }
    parts_pair(pairing->parts, pairing->part_count + pairing->seeker_count,
               pairing->batch->config->pairing_window_us);
    for (size_t i = 0; i < pairing->seeker_count; i++) {
        Entry *entry = pairing->seekers[i];
        entry->lineage = arrivals[i].lineage;
        entry->waits = arrivals[i].waits;
        entry->was_near_miss = arrivals[i].was_near_miss;
        entry->partner = arrivals[i].partner ? arrivals[i].partner->id : (Id){0};
    }
}

static void note_unpaired_changes(const Pairing *pairing)
{
    IntakeBatch *batch = pairing->batch;
    int64_t window_start_us = id_time_us(batch->entries[0].id) - batch->config->pairing_window_us;
    for (size_t i = 0; i < pairing->candidate_count; i++) {
        const Candidate *candidate = &pairing->candidates[i];
        const Part *part = candidate->part;
        if (!part || !candidate->waits)
            continue;
        bool waits =
            part->waits && !(part->was_near_miss && id_time_us(part->id) < window_start_us);
        if (waits && part->was_near_miss == candidate->was_near_miss)
            continue;
        PairKeys keys = pair_keys_of(part->letter);
        db_table_add(&batch->unpaired_changes,
                     DB_VALUES(db_id(keys.key), db_int(part_kind_of(part->letter)),
                               db_int(keys.origin), db_int(keys.tag), db_id(part->id),
                               db_bool(waits)));
    }
}

bool intake_load_partners(IntakeBatch *batch, Error *err)
{
    Pairing pairing = {.batch = batch, .seekers = ARENA_NEW(batch->arena, Entry *, batch->count)};
    for (Entry *entry = batch->entries; entry < batch->entries + batch->count; entry++) {
        entry->may_pair = !entry->duplicate && arrival_may_pair(entry->arrival, &entry->lineage);
        if (entry->may_pair)
            pairing.seekers[pairing.seeker_count++] = entry;
    }
    if (pairing.seeker_count == 0)
        return true;
    if (!find_candidates(&pairing, err))
        return false;
    pairing.parts = ARENA_NEW(batch->arena, Part, pairing.candidate_count + pairing.seeker_count);
    if (pairing.candidate_count > 0) {
        merge_candidates(&pairing);
        if (!load_candidates(&pairing, err))
            return false;
    }
    pair(&pairing);
    note_unpaired_changes(&pairing);
    return true;
}
