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

static bool claim_keys(IntakeBatch *batch, Round round, Error *err)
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
    return round.count == 0 ||
           db_defer_query(batch->db, sql_dedupe_insert, db_table_values(&keys, DB_NO_VALUES), err);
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
    /* Nor did it keep a digest of what it sent. */
    if (holder->send.sent_at_us == 0 && letter && letter->message)
        holder->send.digest = sent_digest_of(letter->message);
    return true;
}

/* An arrival whose key belongs to another letter. */
typedef struct {
    Entry *entry;
    KeyHolder holder;
    bool has_fingerprint;
    int64_t cause; /* The letter's, or 0 when it is not in the store. */
} Conflict;

typedef struct {
    Conflict *items;
    size_t count;
} Conflicts;

static bool find_conflicts(IntakeBatch *batch, Round round, Conflicts *out, Error *err)
{
    DbTable keys = {.arena = batch->arena};
    for (size_t i = 0; i < round.count; i++)
        db_table_add(&keys, DB_VALUES(db_id(round.entries[i]->key), db_id(round.entries[i]->id)));
    g_autoptr(Rows) rows = NULL;
    if (!db_query(batch->db, sql_dedupe_find, db_table_values(&keys, DB_NO_VALUES), &rows, err))
        return false;
    *out = (Conflicts){ARENA_NEW(batch->arena, Conflict, rows_count(rows)), rows_count(rows)};
    for (Conflict *conflict = out->items; rows_next(rows); conflict++) {
        KeyHolder *holder = &conflict->holder;
        conflict->entry = intake_entry(batch, rows_id(rows));
        holder->send.letter = rows_id(rows);
        holder->by_redelivery = rows_bool(rows);
        conflict->has_fingerprint = rows_bool(rows);
        holder->fingerprint.message = rows_int(rows);
        holder->fingerprint.details = rows_int(rows);
        holder->fingerprint.failure = rows_int(rows);
        holder->fingerprint.failed_at_us = rows_time(rows);
    }
    return true;
}

/* By a statement of its own: `dedupe` is never joined to another table. */
static bool load_holders(IntakeBatch *batch, Conflicts conflicts, Error *err)
{
    DbTable links = {.arena = batch->arena};
    for (size_t i = 0; i < conflicts.count; i++)
        db_table_add(&links,
                     DB_VALUES(db_int((int64_t)i), db_id(conflicts.items[i].holder.send.letter)));
    g_autoptr(Rows) rows = NULL;
    if (conflicts.count > 0 &&
        !db_query(batch->db, sql_holders_load, db_table_values(&links, DB_NO_VALUES), &rows, err))
        return false;
    while (rows && rows_next(rows)) {
        Conflict *conflict = &conflicts.items[rows_int(rows)];
        conflict->holder.send = last_send_read(rows, conflict->entry->letter.origin);
        conflict->cause = rows_int(rows);
    }
    return true;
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
    DbTable passed = {.arena = batch->arena};
    Conflicts conflicts;
    if (!find_conflicts(batch, *round, &conflicts, err) || !load_holders(batch, conflicts, err))
        return false;
    round->count = 0;
    for (Conflict *each = conflicts.items; each < conflicts.items + conflicts.count; each++) {
        Entry *entry = each->entry;
        Id key = entry->key;
        if (!each->has_fingerprint && entry->arrival->identity == IDENTITY_REPORTED &&
            !recall_fingerprint(batch->db, entry, &each->holder, err))
            return false;
        KeyVerdict verdict =
            identity_judge(entry->arrival, &each->holder, &entry->key, &entry->lineage);
        if (verdict == KEY_DUPLICATE)
            note_duplicate(batch, entry, each->holder.send.letter, each->cause);
        if (verdict == KEY_TRY_NEXT) {
            round->entries[round->count++] = entry;
            db_table_add(&passed,
                         DB_VALUES(db_id(key), db_id(each->holder.send.letter), db_id(entry->id)));
        }
    }
    return db_defer_table(batch->db, sql_dedupe_pass, &passed, err);
}

static bool claim_copy_keys(IntakeBatch *batch, Error *err)
{
    DbTable keys = {.arena = batch->arena};
    for (const Entry *entry = batch->entries; entry < batch->entries + batch->count; entry++) {
        Id key = arrival_copy_key(entry->arrival, &entry->lineage);
        if (!entry->duplicate && id_is_set(key))
            db_table_add(&keys, DB_VALUES(db_id(key), db_id(entry->id)));
    }
    if (keys.row_count == 0)
        return true;
    g_autoptr(Rows) copies = NULL;
    if (!db_query(batch->db, sql_dedupe_copies, db_table_values(&keys, DB_NO_VALUES), &copies, err))
        return false;
    while (rows_next(copies))
        lineage_note_copy(&intake_entry(batch, rows_id(copies))->lineage);
    return true;
}

static Round first_round(const IntakeBatch *batch)
{
    Round round = {ARENA_NEW(batch->arena, Entry *, batch->count), 0};
    for (size_t i = 0; i < batch->count; i++)
        if (batch->entries[i].arrival->identity != IDENTITY_NONE)
            round.entries[round.count++] = &batch->entries[i];
    return round;
}

bool intake_claim_keys(IntakeBatch *batch, Error *err)
{
    return claim_keys(batch, first_round(batch), err);
}

bool intake_load_duplicates(IntakeBatch *batch, Error *err)
{
    for (Round round = first_round(batch); round.count > 0;) {
        g_autoptr(Rows) claimed = NULL;
        if (!db_deferred_rows(batch->db, sql_dedupe_insert, &claimed, err))
            return false;
        if (rows_count(claimed) == round.count)
            break;
        if (!judge_against_holders(batch, &round, err) || !claim_keys(batch, round, err))
            return false;
    }
    return claim_copy_keys(batch, err);
}
