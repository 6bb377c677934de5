/* store/intake/pairing.c: one report and one drained copy of the same death make one letter.
 * Equal messages share a key, and are paired one to one, oldest first. */
#include "store/intake/entry.h"

#include "base/clock.h"
#include "base/digest.h"

/* A possible redelivery might take the report that belongs to an equal message. */
static bool seeks_partner(const Entry *entry)
{
    return entry->arrival->pairable && entry->letter.message && !entry->duplicate &&
           entry->doubt == DOUBT__DOUBT_UNSPECIFIED;
}

static Id pair_key_of(const Entry *entry)
{
    const Letter *letter = &entry->letter;
    return digest_id(DIGEST_OF(bytes_of_string(letter->origin->broker),
                               bytes_of_string(letter->origin->queue), letter->message->id,
                               message_body(letter->message),
                               bytes_of(&entry->mark.letter, sizeof(Id))));
}

static PartKind other_kind(const Entry *entry)
{
    return part_kind_of(&entry->letter) == PART_REPORT ? PART_DRAINED : PART_REPORT;
}

/* The first entry before `end` that still waits for a part of that key and kind. */
static Entry *find_waiting(const Intaking *batch, size_t end, Id key, PartKind kind)
{
    for (size_t i = 0; i < end; i++) {
        Entry *entry = &batch->entries[i];
        if (id_equal(entry->pair_key, key) && other_kind(entry) == kind &&
            !id_is_set(entry->partner))
            return entry;
    }
    return NULL;
}

static bool pair_with_stored(Intaking *batch, const DbTable *seekers, Error *err)
{
    Id oldest = id_floor(id_time_us(batch->entries[0].id) - batch->config->pairing_window_us);
    g_autoptr(Rows) rows = NULL;
    if (!db_query(batch->db, sql_unpaired_take, db_table_values(seekers, DB_VALUES(db_id(oldest))),
                  &rows, err))
        return false;
    while (rows_next(rows)) {
        Entry *entry = intake_entry(batch, rows_id(rows));
        entry->partner = rows_id(rows);
    }
    return true;
}

static void pair_within_batch(Intaking *batch)
{
    bool seen[PART_DRAINED + 1] = {false};
    for (size_t i = 0; i < batch->count; i++) {
        Entry *second = &batch->entries[i];
        if (!id_is_set(second->pair_key) || id_is_set(second->partner))
            continue;
        PartKind kind = part_kind_of(&second->letter);
        seen[kind] = true;
        Entry *first =
            seen[other_kind(second)] ? find_waiting(batch, i, second->pair_key, kind) : NULL;
        if (first) {
            second->partner = first->id;
            first->pair_key = (Id){0};
        }
    }
}

bool intake_find_partners(Intaking *batch, Error *err)
{
    DbTable origins = {.arena = batch->arena};
    DbTable seekers = {.arena = batch->arena};
    for (size_t i = 0; i < batch->count; i++) {
        Entry *entry = &batch->entries[i];
        if (!seeks_partner(entry))
            continue;
        entry->pair_key = pair_key_of(entry);
        db_table_add(&origins, DB_VALUES(db_int(entry->origin)));
        db_table_add(&seekers, DB_VALUES(db_id(entry->id), db_id(entry->pair_key),
                                         db_int(other_kind(entry))));
    }
    if (seekers.row_count == 0)
        return true;
    /* Two halves that commit side by side would each miss the other. */
    if (!db_execute_table(batch->db, sql_unpaired_lock, &origins, err) ||
        !pair_with_stored(batch, &seekers, err))
        return false;
    pair_within_batch(batch);
    return true;
}

bool intake_record_pairs(Intaking *batch, Error *err)
{
    g_autoptr(GByteArray) waiting = g_byte_array_new();
    DbTable moved_keys = {.arena = batch->arena};
    for (size_t i = 0; i < batch->count; i++) {
        Entry *entry = &batch->entries[i];
        /* The letter that waited may have been erased since. */
        if (!intake_locked(batch, entry->partner) && !intake_entry(batch, entry->partner))
            entry->partner = (Id){0};
        if (id_is_set(entry->pair_key) && entry_is_new(entry))
            db_copy_add(waiting,
                        DB_VALUES(db_id(entry->pair_key),
                                  db_int2((int)part_kind_of(&entry->letter)), db_id(entry->id)));
        if (id_is_set(entry->partner) && entry->arrival->identity != IDENTITY_NONE)
            db_table_add(&moved_keys, DB_VALUES(db_id(entry->arrival->key), db_id(entry->id),
                                                db_id(entry->partner)));
    }
    return db_copy(batch->db, sql_unpaired_copy, waiting, err) &&
           db_execute_table(batch->db, sql_dedupe_move, &moved_keys, err);
}

static void add_completion(DbTable *completions, const Entry *entry)
{
    Letter as_completed = entry->letter;
    as_completed.receive_time = timestamp_new(completions->arena, id_time_us(entry->partner));
    bool is_report = part_kind_of(&entry->letter) == PART_REPORT;
    db_table_add(completions,
                 DB_VALUES(db_id(entry->partner), db_id(entry->id), db_int((int64_t)entry->size),
                           db_if(is_report, db_int(entry->cause_id)),
                           db_if(is_report, db_int(entry->letter.failure->reason)),
                           db_if(is_report, db_time(letter_failed_at_us(&as_completed)))));
}

/* Counts the letter into or out of the cause and the time in the next two columns. */
static int64_t count_letter(Intaking *batch, Rows *rows, Id letter, State state, int delta)
{
    int64_t cause = rows_int(rows);
    tally_add(batch->tally, letter, cause, state, delta);
    tally_add_failure(batch->tally, cause, rows_time(rows), delta);
    return cause;
}

bool intake_complete_letters(Intaking *batch, Error *err)
{
    DbTable completions = {.arena = batch->arena};
    for (size_t i = 0; i < batch->count; i++)
        if (id_is_set(batch->entries[i].partner))
            add_completion(&completions, &batch->entries[i]);
    if (completions.row_count == 0)
        return true;
    g_autoptr(Rows) rows = NULL;
    if (!db_query(batch->db, sql_letters_complete, db_table_values(&completions, DB_NO_VALUES),
                  &rows, err))
        return false;
    while (rows_next(rows)) {
        const Entry *entry = intake_entry(batch, rows_id(rows));
        State state = (State)rows_int(rows);
        count_letter(batch, rows, entry->partner, state, -1);
        entry->receipt->cause = count_letter(batch, rows, entry->partner, state, 1);
        entry->receipt->id = entry->partner;
    }
    return true;
}
