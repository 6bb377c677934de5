/* store/archive/import.c: one transaction for a batch of imported or restored letters. */
#include "store/archive/import.h"

#include "base/clock.h"
#include "base/failpoint.h"
#include "letter/cause/cause.h"
#include "store/archive/erasure.h"
#include "store/audit.h"
#include "store/causes/causes.h"
#include "store/letters/change.h"
#include "store/letters/hashes.h"
#include "store/letters/lookup.h"
#include "store/letters/months.h"
#include "store/letters/part.h"
#include "store/pg/statement.h"

#include <stdlib.h>

#define UNDECIDED IMPORT_OUTCOME__IMPORT_OUTCOME_UNSPECIFIED

typedef struct {
    ImportItem *placement;
    ImportOutcome outcome;
    /* Made before the transaction, which must not idle. */
    const Cause *cause;
    Bytes content;
    size_t size;
} Item;

typedef struct {
    Db *db;
    const ImportOptions *placing;
    Arena *arena;
    Item *items;
    size_t count;
    Tally *tally;
    bool counts_failures;
    DbTable updates;
    GByteArray *timeline;
} Batch;

bool import_supersedes(const Letter *letter, uint32_t revision, State state)
{
    static const int finality[] = {[STATE__STATE_OPEN] = 0,
                                   [STATE__STATE_DISCARDED] = 1,
                                   [STATE__STATE_REPLAYED] = 2,
                                   [STATE__STATE_DIED_AGAIN] = 3,
                                   [STATE__STATE_REPLAYING] = 4};
    return letter->revision > revision && finality[letter->state] >= finality[state];
}

/* A restored letter keeps its cause even if today's algorithm would give it another. */
static const Cause *cause_for(const Batch *batch, const Letter *letter)
{
    Cause *overflow = cause_overflow(batch->arena, letter->origin);
    if (g_str_equal(overflow->id, letter->cause_id))
        return overflow;
    Cause *cause = cause_of(batch->arena, letter);
    if (batch->placing->restoring)
        cause->id = letter->cause_id;
    return cause;
}

static bool prepare(Batch *batch, ImportItem *placements, size_t count, Error *err)
{
    g_autoptr(PartCodec) codec = part_codec_new();
    int ready_month = 0;
    for (ImportItem *placement = placements; placement < placements + count; placement++) {
        if (placement->outcome != UNDECIDED)
            continue;
        Item *item = &batch->items[batch->count++];
        item->placement = placement;
        item->cause = cause_for(batch, placement->letter);
        item->content = part_encode(codec, batch->arena, placement->letter, BYTES(""), &item->size);
        int month = month_of_id(placement->id);
        if (month != ready_month && !month_ensure(batch->db, month, err))
            return false;
        ready_month = month;
    }
    return true;
}

/* A whole timeline, arrivals included, goes below revision 1, and so before any later change. */
static void add_timeline(Batch *batch, const ImportItem *placement)
{
    const Letter *letter = placement->letter;
    for (size_t i = 0; i < letter->n_timeline; i++)
        db_copy_add(batch->timeline,
                    DB_VALUES(db_id(placement->id),
                              db_int4((int32_t)i + 1 - (int32_t)letter->n_timeline),
                              db_bytes(proto_pack(batch->arena, letter->timeline[i]))));
    if (letter->n_timeline > 0)
        return;
    TimelineEntry entry = TIMELINE_ENTRY__INIT;
    entry.time = timestamp_new(batch->arena, clock_now_us());
    entry.step = STEP__STEP_IMPORTED;
    entry.actor = batch->placing->audit.actor;
    entry.note = batch->placing->audit.note;
    db_copy_add(batch->timeline, DB_VALUES(db_id(placement->id), db_int4((int32_t)letter->revision),
                                           db_bytes(proto_pack(batch->arena, &entry))));
}

static ImportOutcome update(Batch *batch, const ImportItem *placement, const LetterStatus *stored)
{
    const Letter *letter = placement->letter;
    if (!import_supersedes(letter, stored->revision, stored->state))
        return IMPORT_OUTCOME__IMPORT_OUTCOME_KNOWN;
    bool stays_doubtful = letter->state == STATE__STATE_OPEN && stored->doubt;
    db_table_add(&batch->updates, DB_VALUES(db_id(stored->id), db_int(letter->state),
                                            db_int(stays_doubtful ? stored->doubt : letter->doubt),
                                            db_int(letter->revision), db_id(id_of(letter->job_id)),
                                            db_bool(letter->n_timeline > 0)));
    tally_add(batch->tally, stored->id, stored->cause, stored->state, -1);
    tally_add(batch->tally, stored->id, stored->cause, letter->state, 1);
    add_timeline(batch, placement);
    return IMPORT_OUTCOME__IMPORT_OUTCOME_UPDATED;
}

/* The current month's fence keeps an erasure from deleting a cause that this batch relies on.
 * Erasures are looked for after the locks, so that one which held them is seen. */
static bool decide(Batch *batch, Error *err)
{
    size_t count = batch->count;
    Id *keys = ARENA_NEW(batch->arena, Id, 2 * count + 1);
    for (size_t i = 0; i < count; i++)
        keys[i] = batch->items[i].placement->id;
    keys[count] = id_floor(clock_now_us());
    LetterStatus *locked = NULL;
    size_t locked_count = 0;
    if (!change_lock(batch->db, keys, count + 1, batch->arena, &locked, &locked_count, err))
        return false;
    size_t key_count = count;
    for (size_t i = 0; i < count; i++)
        if (id_is_set(batch->items[i].placement->content))
            keys[key_count++] = batch->items[i].placement->content;
    IdSet erased;
    if (!erased_among(batch->db, keys, key_count, batch->arena, &erased, err))
        return false;

    for (Item *item = batch->items; item < batch->items + count; item++) {
        const ImportItem *placement = item->placement;
        const LetterStatus *stored =
            bsearch(placement, locked, locked_count, sizeof *locked, id_order);
        if (stored)
            item->outcome = update(batch, placement, stored);
        else if (id_set_has(erased, placement->id) || id_set_has(erased, placement->content))
            item->outcome = IMPORT_OUTCOME__IMPORT_OUTCOME_ERASED;
        else
            item->outcome = IMPORT_OUTCOME__IMPORT_OUTCOME_STORED;
    }
    return true;
}

static bool is_new(const Item *item)
{
    return item->outcome == IMPORT_OUTCOME__IMPORT_OUTCOME_STORED;
}

/* Letters whose cause finds no room move to their origin's overflow cause. */
static bool insert_causes(Batch *batch, int64_t per_origin, Error *err)
{
    DbTable causes = {.arena = batch->arena};
    for (const Item *item = batch->items; item < batch->items + batch->count; item++) {
        const Origin *origin = item->placement->letter->origin;
        const Cause *cause = item->cause;
        if (is_new(item))
            db_table_add(&causes,
                         DB_VALUES(db_int(cause_id_of(cause->id)), db_int(origin_hash(origin)),
                                   db_text(origin->broker), db_text(origin->queue),
                                   db_int(cause->reason), db_text(cause->type),
                                   db_text(cause->code), db_text(cause->frame),
                                   db_text(cause->title), db_text(cause->pattern)));
    }
    g_autoptr(Rows) left_out = NULL;
    if (causes.row_count == 0)
        return true;
    if (!db_query(batch->db, sql_placement_causes,
                  db_table_values(&causes, DB_VALUES(db_int(CAUSE_ALGORITHM), db_int(per_origin))),
                  &left_out, err))
        return false;
    while (rows_next(left_out)) {
        const char *id = cause_id_format(batch->arena, rows_int(left_out));
        for (Item *item = batch->items; item < batch->items + batch->count; item++)
            if (g_str_equal(item->cause->id, id))
                item->cause = cause_overflow(batch->arena, item->placement->letter->origin);
    }
    return rows_count(left_out) == 0 || insert_causes(batch, INT64_MAX, err);
}

static void add_letter(Batch *batch, const Item *item, GByteArray *letters)
{
    Id id = item->placement->id;
    const Letter *letter = item->placement->letter;
    int64_t cause = cause_id_of(item->cause->id);
    int64_t failed_at_us = letter_failed_at_us(letter);
    db_copy_add(letters,
                DB_VALUES(db_id(id), db_int(cause), db_int(origin_hash(letter->origin)),
                          db_time(failed_at_us), db_int4((int32_t)letter->revision),
                          db_int4((int32_t)letter->replay_count), db_int4((int32_t)item->size),
                          db_int2((int)letter->state), db_int2((int)letter->failure->reason),
                          db_int2((int)letter->doubt), db_id(id_of(letter->job_id)),
                          db_id(id_of(letter->previous_id))));
    tally_add(batch->tally, id, cause, letter->state, 1);
    if (batch->counts_failures)
        tally_add_failure(batch->tally, cause, failed_at_us, 1);
}

static bool write_rows(Batch *batch, Error *err)
{
    const BusinessKeys *keys = &batch->placing->config->keys;
    int64_t *keys_found = ARENA_NEW(batch->arena, int64_t, keys->count);
    g_autoptr(GByteArray) letters = g_byte_array_new();
    g_autoptr(GByteArray) parts = g_byte_array_new();
    g_autoptr(GByteArray) lookups = g_byte_array_new();
    for (const Item *item = batch->items; item < batch->items + batch->count; item++) {
        const ImportItem *placement = item->placement;
        if (!is_new(item))
            continue;
        add_letter(batch, item, letters);
        const Id no_arrival = {{0}}; /* It adds no entry to the timeline. */
        db_copy_add(parts, DB_VALUES(db_id(placement->id), db_if(false, db_int(0)),
                                     db_int2((int)part_kind_of(placement->letter)),
                                     db_bound(no_arrival), db_bytes(item->content)));
        lookup_add_rows(lookups, placement->id, placement->letter, keys, keys_found);
        add_timeline(batch, placement);
    }
    return db_execute_table(batch->db, sql_import_update, &batch->updates, err) &&
           db_copy(batch->db, sql_placement_copy, letters, err) &&
           db_copy(batch->db, sql_part_copy, parts, err) &&
           db_copy(batch->db, sql_lookup_copy, lookups, err) &&
           db_copy(batch->db, sql_timeline_copy, batch->timeline, err);
}

/* A manifest is committed before its letters are evicted. So if it is still the one that was read,
 * no letter that `decide` missed has gone to the archive unseen. */
static bool check_generations(Batch *batch, Error *err)
{
    DbTable seen = {.arena = batch->arena};
    for (const Item *item = batch->items; item < batch->items + batch->count; item++)
        db_table_add(&seen, DB_VALUES(db_int(month_of_id(item->placement->id)),
                                      db_int(item->placement->generation)));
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
                  DB_VALUES(db_int(month_of_id(batch->items->placement->id))), &adopted, err))
        return false;
    batch->counts_failures = rows_next(adopted) && rows_bool(adopted);
    return true;
}

static bool store_batch(Batch *batch, Error *err)
{
    const ImportOptions *placing = batch->placing;
    int64_t per_origin = placing->restoring ? INT64_MAX : placing->config->limits.causes_per_origin;
    if ((placing->restoring && !note_restore(batch, err)) || !db_begin(batch->db, err) ||
        !decide(batch, err) || !check_generations(batch, err) ||
        !insert_causes(batch, per_origin, err) || !write_rows(batch, err))
        return false;
    AuditEntry audit = placing->audit;
    audit.count = batch->updates.row_count;
    for (size_t i = 0; i < batch->count; i++)
        audit.count += is_new(&batch->items[i]);
    return (audit.count == 0 || audit_write(batch->db, placing->audit_id, &audit, err)) &&
           tally_flush(batch->db, batch->tally, err) &&
           WITH_FAILPOINTS("restore.commit", db_commit(batch->db, err), err);
}

bool import_store(Db *db, const ImportOptions *placing, ImportItem *placements, size_t count,
                  Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GByteArray) timeline = g_byte_array_new();
    Batch batch = {.db = db,
                   .placing = placing,
                   .arena = arena,
                   .items = ARENA_NEW(arena, Item, count),
                   .tally = tally_new(arena),
                   .counts_failures = true,
                   .updates = {.arena = arena},
                   .timeline = timeline};
    if (!prepare(&batch, placements, count, err) ||
        (batch.count > 0 && !store_batch(&batch, err))) {
        db_rollback(db);
        return false;
    }
    for (size_t i = 0; i < batch.count; i++)
        batch.items[i].placement->outcome = batch.items[i].outcome;
    return true;
}

bool import_count_occurrences(Db *db, Id import, const Id *digests, size_t count, Occurrence *out,
                              Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_import_content_count,
                  DB_VALUES(db_ids(arena, digests, count), db_id(import), db_time(clock_now_us())),
                  &rows, err))
        return false;
    for (; rows_next(rows); out++) {
        out->first_imported_us = rows_time(rows);
        out->ordinal = rows_int(rows);
    }
    return true;
}
