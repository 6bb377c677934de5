/* store/intake/completion.c: writes what pairing decided: which parts wait for their other half,
 * and which letters get their second part. */
#include "store/intake/batch.h"

#include "base/clock.h"

static bool insert_unpaired(IntakeBatch *batch, Error *err)
{
    g_autoptr(GByteArray) rows = g_byte_array_new();
    for (const Entry *entry = batch->entries; entry < batch->entries + batch->count; entry++) {
        const PairKeys *keys = &entry->pair_keys;
        if (entry->waits && entry_is_new(entry) && !entry->lineage.is_doubtful)
            db_copy_add(rows,
                        DB_VALUES(db_id(keys->key), db_int(keys->origin), db_int(keys->tag),
                                  db_id(entry->id), db_int2((int)part_kind_of(&entry->letter)),
                                  db_bool(entry->was_near_miss)));
    }
    return db_copy_or_defer(batch->db, sql_unpaired_copy, sql_unpaired_insert, rows, err);
}

/* So that a retry of a second part is answered with the letter that it completed. */
static bool move_dedupe_keys(IntakeBatch *batch, Error *err)
{
    DbTable keys = {.arena = batch->arena};
    for (const Entry *entry = batch->entries; entry < batch->entries + batch->count; entry++)
        if (id_is_set(entry->partner) && entry->arrival->identity != IDENTITY_NONE)
            db_table_add(&keys,
                         DB_VALUES(db_id(entry->key), db_id(entry->id), db_id(entry->partner)));
    return db_defer_table(batch->db, sql_dedupe_move, &keys, err);
}

static void add_completion(DbTable *completions, const Entry *entry)
{
    Letter as_completed = entry->letter;
    as_completed.receive_time = timestamp_new(completions->arena, id_time_us(entry->partner));
    bool is_report = part_kind_of(&entry->letter) == PART_REPORT;
    db_table_add(completions,
                 DB_VALUES(db_id(entry->partner), db_id(entry->id),
                           db_int((int64_t)entry->part.prepared->size), db_id(entry->part.block),
                           db_if(is_report, db_int(entry->part.status.cause)),
                           db_if(is_report, db_int(entry->letter.failure->reason)),
                           db_if(is_report, db_time(letter_failed_at_us(&as_completed))),
                           db_if(is_report, db_int(entry->part.origin))));
}

/* Counts the letter into or out of the cause and the time in the next two columns. */
static int64_t count_letter(IntakeBatch *batch, Rows *rows, Id letter, State state, int delta)
{
    int64_t cause = rows_int(rows);
    tally_add(batch->writer.tally, letter, cause, state, delta);
    tally_add_failure(batch->writer.tally, cause, rows_time(rows), delta);
    return cause;
}

static bool complete_letters(IntakeBatch *batch, Error *err)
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
    /* Each of the letters is locked or new, and gets one second part. */
    g_assert(rows_count(rows) == completions.row_count);
    while (rows_next(rows)) {
        const Entry *entry = intake_entry(batch, rows_id(rows));
        State state = (State)rows_int(rows);
        count_letter(batch, rows, entry->partner, state, -1);
        entry->receipt->cause = count_letter(batch, rows, entry->partner, state, 1);
        entry->receipt->id = entry->partner;
    }
    return true;
}

bool intake_write_pairs(IntakeBatch *batch, Error *err)
{
    return insert_unpaired(batch, err) &&
           db_defer_table(batch->db, sql_unpaired_settle, &batch->unpaired_changes, err) &&
           move_dedupe_keys(batch, err) && complete_letters(batch, err);
}
