/* store/archive/import.c: one transaction for a batch of imported or restored letters. */
#include "store/archive/import.h"

#include "base/clock.h"
#include "base/failpoint.h"
#include "letter/cause/cause.h"
#include "store/archive/erasure.h"
#include "store/audit.h"
#include "store/letters/change.h"
#include "store/letters/months.h"
#include "store/letters/pair_keys.h"
#include "store/letters/row.h"
#include "store/letters/writer.h"
#include "store/pg/statement.h"

#define UNDECIDED IMPORT_OUTCOME__IMPORT_OUTCOME_UNSPECIFIED

typedef struct {
    ImportItem *item;
    ImportOutcome outcome; /* The item's, once the batch is committed. */
    NewPart part;
    Id digests[2]; /* By which a tombstone would know it, if it came without an id. */
} Entry;

typedef struct {
    Db *db;
    const ImportOptions *options;
    Arena *arena;
    Entry *entries;
    size_t count;
    LetterWriter writer;
    NewPart **new_parts; /* Of the letters that the store lacks. */
    size_t new_count;
    DbTable updates;
    GByteArray *timeline;
} Batch;

bool import_supersedes(const Letter *letter, uint32_t revision, State state, bool has_succeeded)
{
    static const int finality[] = {
        [STATE__STATE_OPEN] = 0,     [STATE__STATE_DISCARDED] = 1,  [STATE__STATE_REPLAYED] = 2,
        [STATE__STATE_RETURNED] = 2, [STATE__STATE_DIED_AGAIN] = 3, [STATE__STATE_REPLAYING] = 4};
    return letter->revision > revision && finality[letter->state] >= finality[state] &&
           (letter->confirmation || !has_succeeded);
}

/* A restored letter keeps its cause even if today's algorithm would give it another. */
static const Cause *cause_for(const Batch *batch, const Letter *letter)
{
    Arena *arena = batch->arena;
    Cause *cause = grouping_cause_of(arena, &batch->options->config->grouping, letter);
    if (g_str_equal(cause->id, letter->cause_id))
        return cause;
    const Cause *others[] = {cause_overflow(arena, cause->origin, cause->found_in),
                             cause_overflow(arena, letter->origin, ""),
                             *letter->cause_id ? cause_in(arena, letter->origin, letter) : cause};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        if (g_str_equal(others[i]->id, letter->cause_id))
            return others[i];
    /* That cause may have letters of other dead-letter queues, so it can be no team's. */
    if (batch->options->restoring) {
        cause->id = letter->cause_id;
        cause->found_in = "";
    }
    return cause;
}

static NewPart part_of(Batch *batch, const ImportItem *item)
{
    const Letter *letter = item->letter;
    Prepared *prepared = ARENA_NEW(batch->arena, Prepared, 1);
    prepared->cause = cause_for(batch, letter);
    prepared->keys = key_hashes(batch->arena, letter, batch->writer.keys, false);
    prepared_split(prepared, batch->arena, letter);
    NewPart part = new_part(item->id, letter, prepared);
    part.status.state = letter->state;
    part.status.doubt = letter->doubt;
    part.status.success = letter_success(letter);
    part.status.revision = letter->revision;
    part.status.job = id_of(letter->job_id);
    part.replay_count = letter->replay_count;
    part.previous = id_of(letter->previous_id);
    return part;
}

/* Before the transaction, which must not idle. */
static bool prepare(Batch *batch, ImportItem *items, size_t count, Error *err)
{
    Numbers pair_keys = {0};
    int ready_month = 0;
    for (ImportItem *item = items; item < items + count; item++) {
        if (item->outcome != UNDECIDED)
            continue;
        Entry *entry = &batch->entries[batch->count++];
        *entry = (Entry){.item = item, .part = part_of(batch, item)};
        if (item->is_nameless) {
            entry->digests[0] = tombstone_digest(item->letter);
            entry->digests[1] = content_digest(item->letter);
        }
        pair_keys_add(batch->arena, &pair_keys, batch->options->config, item->id, item->letter);
        int month = month_of_id(item->id);
        if (month != ready_month && !month_ensure(batch->db, month, err))
            return false;
        ready_month = month;
    }
    return pair_keys_note(batch->db, pair_keys, err);
}

/* A whole timeline, arrivals included, goes below revision 1, and so before any later change. */
static void add_timeline(Batch *batch, const ImportItem *item)
{
    const Letter *letter = item->letter;
    for (size_t i = 0; i < letter->n_timeline; i++)
        db_copy_add(batch->timeline,
                    DB_VALUES(db_id(item->id),
                              db_int4((int32_t)i + 1 - (int32_t)letter->n_timeline),
                              db_bytes(proto_pack(batch->arena, letter->timeline[i]))));
    if (letter->n_timeline > 0)
        return;
    TimelineEntry entry = TIMELINE_ENTRY__INIT;
    entry.time = timestamp_new(batch->arena, clock_now_us());
    entry.step = STEP__STEP_IMPORTED;
    entry.actor = batch->options->audit.actor;
    entry.note = batch->options->audit.note;
    db_copy_add(batch->timeline, DB_VALUES(db_id(item->id), db_int4((int32_t)letter->revision),
                                           db_bytes(proto_pack(batch->arena, &entry))));
}

static ImportOutcome update(Batch *batch, const ImportItem *item, const LetterStatus *stored)
{
    const Letter *letter = item->letter;
    if (!import_supersedes(letter, stored->revision, stored->state, stored->success.by))
        return IMPORT_OUTCOME__IMPORT_OUTCOME_KNOWN;
    bool stays_doubtful = letter->state == STATE__STATE_OPEN && stored->doubt;
    db_table_add(&batch->updates, DB_VALUES(db_id(stored->id), db_int(letter->state),
                                            db_int(stays_doubtful ? stored->doubt : letter->doubt),
                                            db_int(letter->revision), db_id(id_of(letter->job_id)),
                                            db_bool(letter->n_timeline > 0),
                                            db_int(success_column(letter_success(letter)))));
    tally_add(batch->writer.tally, stored->id, stored->cause, stored->state, -1);
    tally_add(batch->writer.tally, stored->id, stored->cause, letter->state, 1);
    add_timeline(batch, item);
    return IMPORT_OUTCOME__IMPORT_OUTCOME_UPDATED;
}

/* The current month's fence keeps an erasure from deleting a cause that this batch relies on.
 * Erasures are looked for after the locks, so that one which held them is seen. */
static bool decide(Batch *batch, Error *err)
{
    size_t count = batch->count;
    Id *keys = ARENA_NEW(batch->arena, Id, 3 * count + 1);
    for (size_t i = 0; i < count; i++)
        keys[i] = batch->entries[i].item->id;
    keys[count] = id_floor(clock_now_us());
    LetterStatus *locked = NULL;
    size_t locked_count = 0;
    if (!change_lock(batch->db, keys, count + 1, batch->arena, &locked, &locked_count, err))
        return false;
    size_t key_count = count;
    for (const Entry *entry = batch->entries; entry < batch->entries + count; entry++) {
        if (entry->item->is_nameless) {
            keys[key_count++] = entry->digests[0];
            keys[key_count++] = entry->digests[1];
        }
    }
    IdSet erased;
    if (!erased_among(batch->db, keys, key_count, batch->arena, &erased, err))
        return false;

    for (Entry *entry = batch->entries; entry < batch->entries + count; entry++) {
        const ImportItem *item = entry->item;
        const LetterStatus *stored = change_find(locked, locked_count, item->id);
        if (stored) {
            entry->outcome = update(batch, item, stored);
        } else if (id_set_has(erased, item->id) || id_set_has(erased, entry->digests[0]) ||
                   id_set_has(erased, entry->digests[1])) {
            entry->outcome = IMPORT_OUTCOME__IMPORT_OUTCOME_ERASED;
        } else {
            entry->outcome = IMPORT_OUTCOME__IMPORT_OUTCOME_STORED;
            batch->new_parts[batch->new_count++] = &entry->part;
            add_timeline(batch, item);
        }
    }
    return true;
}

/* A manifest is committed before its letters leave the store. So if it is still the one that was
 * read, no letter that `decide` missed has gone to the archive unseen. */
static bool check_generations(Batch *batch, Error *err)
{
    DbTable seen = {.arena = batch->arena};
    for (const Entry *entry = batch->entries; entry < batch->entries + batch->count; entry++)
        db_table_add(&seen, DB_VALUES(db_int(month_of_id(entry->item->id)),
                                      db_int(entry->item->generation)));
    g_autoptr(Rows) changed = NULL;
    if (!db_query(batch->db, sql_import_generations, db_table_values(&seen, DB_NO_VALUES), &changed,
                  err))
        return false;
    return rows_count(changed) == 0 ||
           error_set(err, ERROR_CONFLICT, "that month is being archived; try again afterwards");
}

static bool note_restore(Batch *batch, Error *err)
{
    g_autoptr(Rows) adopted = NULL;
    if (!db_query(batch->db, sql_import_restored,
                  DB_VALUES(db_int(month_of_id(batch->entries->item->id))), &adopted, err))
        return false;
    batch->writer.skips_trends = !rows_next(adopted) || !rows_bool(adopted);
    return true;
}

static bool store_batch(Batch *batch, Error *err)
{
    const ImportOptions *options = batch->options;
    Db *db = batch->db;
    if ((options->restoring && !note_restore(batch, err)) || !db_begin(db, err) ||
        !decide(batch, err) ||
        !writer_survey(&batch->writer, batch->new_parts, batch->new_count, err) ||
        !check_generations(batch, err) ||
        !db_execute_table(db, sql_import_update, &batch->updates, err) ||
        !writer_insert(&batch->writer, batch->new_parts, batch->new_count, err) ||
        !db_copy(db, sql_timeline_copy, batch->timeline, err))
        return false;
    AuditEntry audit = options->audit;
    audit.count = batch->updates.row_count + batch->new_count;
    return (audit.count == 0 ||
            audit_write(db, options->audit_id, &audit, tally_causes(batch->writer.tally), err)) &&
           writer_flush_counts(&batch->writer, err) &&
           WITH_FAILPOINTS("restore.commit", db_commit(db, err), err);
}

bool import_store(Db *db, const ImportOptions *options, ImportItem *items, size_t count, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GByteArray) timeline = g_byte_array_new();
    g_autoptr(Codec) codec = codec_new();
    const Config *config = options->config;
    int64_t cause_limit = options->restoring ? INT64_MAX : config->limits.causes_per_origin;
    Batch batch = {.db = db,
                   .options = options,
                   .arena = arena,
                   .entries = ARENA_NEW(arena, Entry, count),
                   .writer = {db, arena, tally_new(arena), codec, &config->keys,
                              .causes_per_origin = cause_limit},
                   .new_parts = ARENA_NEW(arena, NewPart *, count),
                   .updates = {.arena = arena},
                   .timeline = timeline};
    if (!prepare(&batch, items, count, err) || (batch.count > 0 && !store_batch(&batch, err))) {
        db_rollback(db);
        return false;
    }
    for (size_t i = 0; i < batch.count; i++)
        batch.entries[i].item->outcome = batch.entries[i].outcome;
    return true;
}

bool import_count_occurrences(Db *db, Id import, Id file, const Id *digests, size_t count,
                              Occurrence *out, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_import_content_count,
                  DB_VALUES(db_ids(arena, digests, count), db_id(import), db_time(clock_now_us()),
                            db_id(file)),
                  &rows, err))
        return false;
    for (; rows_next(rows); out++) {
        out->first_imported_us = rows_time(rows);
        out->ordinal = rows_int(rows);
    }
    return true;
}
