/* store/intake/completion.c: the letters that second parts complete. */
#include "store/intake/batch.h"

#include "base/clock.h"

bool intake_confirm_partners(IntakeBatch *batch, Error *err)
{
    DbTable moved_keys = {.arena = batch->arena};
    for (size_t i = 0; i < batch->count; i++) {
        Entry *entry = &batch->entries[i];
        /* The letter that waited may have been erased since. */
        if (!intake_locked(batch, entry->partner) && !intake_entry(batch, entry->partner))
            entry->partner = (Id){0};
        if (id_is_set(entry->partner) && entry->arrival->identity != IDENTITY_NONE)
            db_table_add(&moved_keys,
                         DB_VALUES(db_id(entry->key), db_id(entry->id), db_id(entry->partner)));
    }
    return db_defer_table(batch->db, sql_dedupe_move, &moved_keys, err);
}

static void add_completion(DbTable *completions, const Entry *entry)
{
    Letter as_completed = entry->letter;
    as_completed.receive_time = timestamp_new(completions->arena, id_time_us(entry->partner));
    bool is_report = part_kind_of(&entry->letter) == PART_REPORT;
    db_table_add(completions,
                 DB_VALUES(db_id(entry->partner), db_id(entry->id),
                           db_int((int64_t)entry->part->size),
                           db_if(is_report, db_int(entry->cause_id)),
                           db_if(is_report, db_int(entry->letter.failure->reason)),
                           db_if(is_report, db_time(letter_failed_at_us(&as_completed))),
                           db_if(is_report, db_int(entry->origin))));
}

/* Counts the letter into or out of the cause and the time in the next two columns. */
static int64_t count_letter(IntakeBatch *batch, Rows *rows, Id letter, State state, int delta)
{
    int64_t cause = rows_int(rows);
    tally_add(batch->tally, letter, cause, state, delta);
    tally_add_failure(batch->tally, cause, rows_time(rows), delta);
    return cause;
}

bool intake_complete_letters(IntakeBatch *batch, Error *err)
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
