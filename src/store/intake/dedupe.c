/* store/intake/dedupe.c: each arrival claims its key, or is shown the arrival that holds it.
 * Keys of one round derive from those of the round before, so writers who take each round in order
 * cannot deadlock. */
#include "store/intake/batch.h"

#include "base/clock.h"
#include "store/letters/letters.h"

typedef struct {
    Entry **entries;
    size_t count;
} Round;

static bool claim_keys(IntakeBatch *batch, Round round, bool *all_claimed, Error *err)
{
    DbTable keys = {.arena = batch->arena};
    for (size_t i = 0; i < round.count; i++) {
        const Entry *entry = round.entries[i];
        const Fingerprint *print = &entry->arrival->fingerprint;
        bool is_report = entry->arrival->identity == IDENTITY_REPORTED;
        db_table_add(&keys,
                     DB_VALUES(db_id(entry->key), db_id(entry->id),
                               db_bool(entry->arrival->identity != IDENTITY_FIRST),
                               db_if(is_report, db_int(print->message)),
                               db_if(is_report, db_int(print->details)),
                               db_if(is_report, db_int(print->failure)),
                               db_if(print->failed_at_us != 0, db_time(print->failed_at_us))));
    }
    g_autoptr(Rows) inserted = NULL;
    if (!db_query(batch->db, sql_dedupe_insert, db_table_values(&keys, DB_NO_VALUES), &inserted,
                  err))
        return false;
    *all_claimed = rows_count(inserted) == round.count;
    return true;
}

/* Schema 5 kept no fingerprints. Its letter's body and time stand in, and without the letter it is
 * not sure that the two are the same. */
static bool recall_fingerprint(Db *db, const Entry *entry, KeyHolder *holder, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Letter *letter = NULL;
    size_t loaded = 0;
    if (!letters_load(db, &holder->send.letter, 1, SIZE_MAX, arena, &letter, &loaded, err))
        return false;
    Fingerprint *print = &holder->fingerprint;
    *print = entry->arrival->fingerprint;
    print->details += !letter;
    print->message ^=
        letter && !bytes_equal(message_body(letter->message), message_body(entry->letter.message));
    print->failed_at_us =
        letter && letter->failure->time ? timestamp_to_us(letter->failure->time) : 0;
    return true;
}

static bool read_holder(Db *db, Rows *rows, const Entry *entry, KeyHolder *out, Error *err)
{
    Id letter = rows_id(rows);
    out->by_redelivery = rows_bool(rows);
    bool has_fingerprint = rows_bool(rows);
    out->fingerprint.message = rows_int(rows);
    out->fingerprint.details = rows_int(rows);
    out->fingerprint.failure = rows_int(rows);
    out->fingerprint.failed_at_us = rows_time(rows);
    out->send = last_send_read(rows, entry->part.origin);
    out->send.letter = letter;
    return has_fingerprint || entry->arrival->identity != IDENTITY_REPORTED ||
           recall_fingerprint(db, entry, out, err);
}

static void note_duplicate(const IntakeBatch *batch, Entry *entry, Id letter, int64_t cause)
{
    entry->duplicate = true;
    entry->repeats = intake_entry(batch, letter);
    entry->receipt->duplicate = true;
    entry->receipt->id = letter;
    /* The first letter may be in the archive by now. */
    entry->receipt->cause = cause != 0 ? cause : entry->part.status.cause;
}

/* Leaves in the round those that have another key to claim. */
static bool judge_against_holders(IntakeBatch *batch, Round *round, Error *err)
{
    DbTable keys = {.arena = batch->arena};
    DbTable passed = {.arena = batch->arena};
    for (size_t i = 0; i < round->count; i++)
        db_table_add(&keys, DB_VALUES(db_id(round->entries[i]->key), db_id(round->entries[i]->id)));
    g_autoptr(Rows) rows = NULL;
    if (!db_query(batch->db, sql_dedupe_find, db_table_values(&keys, DB_NO_VALUES), &rows, err))
        return false;
    round->count = 0;
    while (rows_next(rows)) {
        Entry *entry = intake_entry(batch, rows_id(rows));
        Id key = entry->key;
        KeyHolder holder;
        if (!read_holder(batch->db, rows, entry, &holder, err))
            return false;
        KeyVerdict verdict = identity_judge(entry->arrival, &holder, &entry->key, &entry->lineage);
        if (verdict == KEY_DUPLICATE)
            note_duplicate(batch, entry, holder.send.letter, rows_int(rows));
        if (verdict == KEY_TRY_NEXT) {
            round->entries[round->count++] = entry;
            db_table_add(&passed, DB_VALUES(db_id(key), db_id(entry->id)));
        }
    }
    return db_defer_table(batch->db, sql_dedupe_pass, &passed, err);
}

static bool claim_copy_keys(IntakeBatch *batch, Error *err)
{
    DbTable keys = {.arena = batch->arena};
    for (const Entry *entry = batch->entries; entry < batch->entries + batch->count; entry++)
        if (!entry->duplicate && id_is_set(entry->arrival->copy_key))
            db_table_add(&keys, DB_VALUES(db_id(entry->arrival->copy_key), db_id(entry->id)));
    if (keys.row_count == 0)
        return true;
    g_autoptr(Rows) copies = NULL;
    if (!db_query(batch->db, sql_dedupe_copies, db_table_values(&keys, DB_NO_VALUES), &copies, err))
        return false;
    while (rows_next(copies))
        lineage_note_copy(&intake_entry(batch, rows_id(copies))->lineage);
    return true;
}

bool intake_load_duplicates(IntakeBatch *batch, Error *err)
{
    Round round = {ARENA_NEW(batch->arena, Entry *, batch->count), 0};
    for (size_t i = 0; i < batch->count; i++)
        if (batch->entries[i].arrival->identity != IDENTITY_NONE)
            round.entries[round.count++] = &batch->entries[i];
    for (bool all_claimed = false; round.count > 0 && !all_claimed;)
        if (!claim_keys(batch, round, &all_claimed, err) ||
            (!all_claimed && !judge_against_holders(batch, &round, err)))
            return false;
    return claim_copy_keys(batch, err);
}
