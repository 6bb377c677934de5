/* store/intake/intake.c: one batch from arrivals to a commit, and what to do when the commit's
 * answer was lost. */
#include "store/intake/batch.h"

#include "base/clock.h"
#include "base/failpoint.h"
#include "store/causes/causes.h"
#include "store/letters/business_keys.h"
#include "store/letters/hashes.h"
#include "store/letters/months.h"

#include <stdlib.h>
#include <string.h>

/* Ids keep rising through a small step back of the clock. After a larger one they follow it, or
 * else they would stay in a future that the clock has left. */
#define CLOCK_STEP_BRIDGED_US MINUTE_US

struct Intake {
    const Config *config;
    LiveConfig *live;
    Preparer *preparer;
    Id last_id;
    int ready_month;
};

Intake *intake_new(const Config *config, LiveConfig *live)
{
    Intake *intake = g_new0(Intake, 1);
    intake->config = config;
    intake->live = live;
    intake->preparer = preparer_new();
    return intake;
}

void intake_free(Intake *intake)
{
    if (intake)
        preparer_free(intake->preparer);
    g_free(intake);
}

void intake_prepare(Intake *intake, Arena *arena, Arrival *arrival)
{
    if (!arrival->prepared)
        arrival->prepared = preparer_run(intake->preparer, arena, arrival->letter);
}

Entry *intake_entry(const IntakeBatch *batch, Id id)
{
    return bsearch(&id, batch->entries, batch->count, sizeof(Entry), id_order);
}

LetterStatus *intake_locked(const IntakeBatch *batch, Id id)
{
    if (batch->locked_count == 0)
        return NULL;
    return bsearch(&id, batch->locked, batch->locked_count, sizeof(LetterStatus), id_order);
}

static void add_entry(Intake *intake, IntakeBatch *batch, const Arrival *arrival, Receipt *receipt)
{
    Entry *entry = &batch->entries[batch->count++];
    intake->last_id = id_new_after(intake->last_id, clock_now_us());
    *entry = (Entry){.id = intake->last_id, .arrival = arrival, .receipt = receipt};
    entry->part = arrival->prepared ? arrival->prepared
                                    : preparer_run(intake->preparer, batch->arena, arrival->letter);
    entry->letter = *arrival->letter;
    entry->lineage = lineage_of(arrival->letter);
    entry->key = arrival->key;
    entry->letter.receive_time = timestamp_new(batch->arena, id_time_us(entry->id));
    entry->letter.trace_id = entry->part->trace_id;
    entry->origin = origin_hash(entry->letter.origin);
    entry->cause = entry->part->cause;
    entry->cause_id = cause_id_of(entry->cause->id);
    *receipt = (Receipt){.minted = entry->id};
}

static DbValue batch_lock_key(Id batch_id)
{
    int32_t random = 0;
    memcpy(&random, batch_id.bytes + sizeof batch_id.bytes - sizeof random, sizeof random);
    return db_int4(random);
}

/* The doubted transaction holds its batch's lock until it ends, one way or the other. */
static bool was_stored(Db *db, const Receipt *receipt, bool *stored, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if ((!db_in_transaction(db) && !db_begin(db, err)) ||
        !db_execute(db, sql_intake_lock, DB_VALUES(batch_lock_key(receipt->doubted_batch)), err) ||
        !db_query(db, sql_intake_was_stored, DB_VALUES(db_id(receipt->id), db_id(receipt->minted)),
                  &rows, err))
        return false;
    *stored = rows_count(rows) > 0;
    return true;
}

static bool ensure_months(Intake *intake, const IntakeBatch *batch, Error *err)
{
    int last = month_of_id(batch->entries[batch->count - 1].id);
    for (int month = month_of_id(batch->entries[0].id); month <= last; month++) {
        if (month != intake->ready_month && !month_ensure(batch->db, month, err))
            return false;
        intake->ready_month = month;
    }
    return true;
}

/* Fences every month that the batch can touch, so that the fences do come first. */
static bool begin(IntakeBatch *batch, Error *err)
{
    Id first = batch->entries[0].id;
    DbArray *months = db_array_new(batch->arena, db_int4(0));
    int last = month_of_id(batch->entries[batch->count - 1].id);
    for (int month = month_of(id_time_us(first) - batch->config->pairing_window_us); month <= last;
         month++)
        db_array_add(months, db_int4(month));
    for (size_t i = 0; i < batch->count; i++)
        if (batch->entries[i].lineage.link)
            db_array_add(months, db_int4(month_of_id(entry_previous(&batch->entries[i]))));
    return db_begin(batch->db, err) &&
           db_defer(batch->db, sql_intake_begin, DB_VALUES(db_array(months), batch_lock_key(first)),
                    err);
}

static bool lock_stored_letters(IntakeBatch *batch, Error *err)
{
    Id *ids = ARENA_NEW(batch->arena, Id, 2 * batch->count);
    size_t count = 0;
    for (size_t i = 0; i < batch->count; i++) {
        const Entry *entry = &batch->entries[i];
        if (!entry->duplicate && entry->lineage.link)
            ids[count++] = entry_previous(entry);
        if (id_is_set(entry->partner))
            ids[count++] = entry->partner;
    }
    return count == 0 || change_lock(batch->db, ids, count, batch->arena, &batch->locked,
                                     &batch->locked_count, err);
}

static bool write_letters(IntakeBatch *batch, Error *err)
{
    const BusinessKeys *keys = &batch->config->keys;
    int64_t *keys_found = ARENA_NEW(batch->arena, int64_t, keys->count);
    size_t parts = 0;
    for (size_t i = 0; i < batch->count; i++)
        parts += !batch->entries[i].duplicate;
    return intake_write_rows(batch, keys_found, err) && intake_complete_letters(batch, err) &&
           (!batch->has_business_keys ||
            business_keys_count(batch->db, keys, keys_found, parts, err));
}

static bool commit(Db *db, Error *err)
{
    /* Has the senders acknowledged with no commit, to prove that the tests notice a loss. */
    if (FAILPOINT("sabotage.ack_without_commit", ERROR_INTERNAL, err))
        return true;
    return WITH_FAILPOINTS("intake.commit", db_commit(db, err), err);
}

static bool store_batch(IntakeBatch *batch, Error *err)
{
    if (!intake_find_previous(batch, err) || !begin(batch, err) ||
        !intake_ask_about_causes(batch, err) || !intake_dedupe(batch, err) ||
        !intake_find_partners(batch, err) || !lock_stored_letters(batch, err) ||
        !intake_confirm_partners(batch, err) || !intake_record_second_deaths(batch, err) ||
        !intake_record_causes(batch, err) || !write_letters(batch, err) ||
        !intake_record_matches(batch, err) || !tally_flush(batch->db, batch->tally, err))
        return false;

    for (size_t i = 0; i < batch->count; i++) {
        const Entry *entry = &batch->entries[i];
        if (entry->repeats) {
            entry->receipt->id = entry->repeats->receipt->id;
            entry->receipt->cause = entry->repeats->receipt->cause;
        }
    }
    if (commit(batch->db, err))
        return true;
    for (size_t i = 0; err->code == ERROR_IN_DOUBT && i < batch->count; i++)
        batch->entries[i].receipt->doubted_batch = batch->entries[0].id;
    return false;
}

bool intake_store(Intake *intake, Db *db, Arrival *const *arrivals, Receipt *const *receipts,
                  size_t count, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(HeldConfig) held = live_config_hold(intake->live);
    IntakeBatch batch = {.config = intake->config,
                         .latest = held->config,
                         .db = db,
                         .arena = arena,
                         .entries = ARENA_NEW(arena, Entry, count),
                         .tally = tally_new(arena)};
    if (id_time_us(intake->last_id) > clock_now_us() + CLOCK_STEP_BRIDGED_US)
        intake->last_id = (Id){0};
    for (size_t i = 0; i < count; i++) {
        bool stored = false;
        if (id_is_set(receipts[i]->doubted_batch) && !was_stored(db, receipts[i], &stored, err))
            return false;
        if (!stored)
            add_entry(intake, &batch, arrivals[i], receipts[i]);
    }
    /* What was_stored found may be on the primary alone. */
    if (db_in_transaction(db) && !db_commit(db, err))
        return false;
    if (batch.count == 0 || (ensure_months(intake, &batch, err) && store_batch(&batch, err)))
        return true;
    db_rollback(db);
    intake->ready_month = 0;
    return false;
}
