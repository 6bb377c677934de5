/* store/intake/dedupe.c: which arrivals the store has seen before. */
#include "store/intake/entry.h"

#include "base/digest.h"

/* A caller derives its key from the message, so a replay that fails again repeats the key. Without
 * the replay header, only its time of failure tells it from a late retry of the first report. */
static Id key_of(const Entry *entry)
{
    const Id *key = &entry->arrival->key;
    if (entry->has_mark || entry_failure_against_replay(entry) <= 0)
        return *key;
    return digest_id(DIGEST_OF(bytes_of(key, sizeof *key), bytes_of(&entry->mark.job, sizeof(Id))));
}

static void note_repeat(const Intaking *batch, Entry *entry, Id letter, int64_t cause)
{
    if (entry->arrival->identity != IDENTITY_CERTAIN) {
        entry->doubt = DOUBT__DOUBT_POSSIBLE_REDELIVERY;
        return;
    }
    entry->duplicate = true;
    entry->repeats = intake_entry(batch, letter);
    entry->receipt->duplicate = true;
    entry->receipt->id = letter;
    /* The first letter may be in the archive by now. */
    entry->receipt->cause = cause != 0 ? cause : entry->cause_id;
}

bool intake_dedupe(Intaking *batch, Error *err)
{
    DbTable all = {.arena = batch->arena};
    for (size_t i = 0; i < batch->count; i++) {
        Entry *entry = &batch->entries[i];
        Identity identity = entry->arrival->identity;
        entry->key = key_of(entry);
        if (identity != IDENTITY_NONE)
            db_table_add(&all, DB_VALUES(db_id(entry->key), db_id(entry->id),
                                         db_bool(identity == IDENTITY_FIRST)));
    }
    if (all.row_count == 0)
        return true;
    g_autoptr(Rows) inserted = NULL;
    if (!db_query(batch->db, sql_dedupe_insert, db_table_values(&all, DB_NO_VALUES), &inserted,
                  err))
        return false;
    if (rows_count(inserted) == all.row_count)
        return true;

    g_autoptr(Rows) repeats = NULL;
    if (!db_query(batch->db, sql_dedupe_find, db_table_values(&all, DB_NO_VALUES), &repeats, err))
        return false;
    while (rows_next(repeats)) {
        Entry *entry = intake_entry(batch, rows_id(repeats));
        Id letter = rows_id(repeats);
        note_repeat(batch, entry, letter, rows_int(repeats));
    }
    return true;
}
