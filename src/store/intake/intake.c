/* store/intake/intake.c: one batch from arrivals to a commit, and what to do when the commit's
 * answer was lost. `store_batch` is the whole way. */
#include "store/intake/batch.h"

#include "base/clock.h"
#include "base/failpoint.h"
#include "store/letters/months.h"
#include "store/watch/matches.h"

#include <string.h>

/* IdList keep rising through a small step back of the clock. After a larger one they follow it, or
 * else they would stay in a future that the clock has left. */
#define CLOCK_STEP_BRIDGED_US MINUTE_US
/* A drained copy says only "rejected", and its report may pick a better rule. */
#define REPORT_GRACE_US SECOND_US

struct Intake {
    LiveConfig *live;
    HeldConfig *held; /* NULL at first. */
    Preparer *preparer;
    Codec *codec;
    Id last_id;
    int ready_month;
    bool is_rehearsal;
};

Intake *intake_new(LiveConfig *live)
{
    Intake *intake = g_new0(Intake, 1);
    intake->live = live;
    intake->codec = codec_new();
    return intake;
}

void intake_free(Intake *intake)
{
    if (intake) {
        preparer_free(intake->preparer);
        held_config_release(intake->held);
        codec_free(intake->codec);
    }
    g_free(intake);
}

static const Config *follow_config(Intake *intake)
{
    if (!live_config_is(intake->live, intake->held)) {
        preparer_free(intake->preparer);
        held_config_release(intake->held);
        intake->held = live_config_hold(intake->live);
        intake->preparer = preparer_new(intake->held);
    }
    return intake->held->config;
}

void intake_prepare(Intake *intake, Arena *arena, Arrival *arrival)
{
    follow_config(intake);
    if (!arrival->prepared)
        arrival->prepared = preparer_run(intake->preparer, arena, arrival->letter);
}

static void add_entry(Intake *intake, IntakeBatch *batch, const Arrival *arrival, Receipt *receipt)
{
    /* Before its id: a schema that replaces another counts from when a letter first asked. */
    const Prepared *prepared = arrival->prepared;
    if (!prepared || prepared->generation != intake->held->generation)
        prepared = preparer_run(intake->preparer, batch->arena, arrival->letter);
    Entry *entry = &batch->entries[batch->count++];
    intake->last_id = id_new_after(intake->last_id, clock_now_us());
    *entry = (Entry){.id = intake->last_id, .arrival = arrival, .receipt = receipt};
    entry->letter = *arrival->letter;
    entry->letter.receive_time = timestamp_new(batch->arena, id_time_us(entry->id));
    entry->letter.trace_id = prepared->trace_id;
    entry->lineage = lineage_of(arrival->letter);
    entry->key = arrival->key;
    entry->part = new_part(entry->id, &entry->letter, prepared);
    batch->parts[batch->part_count++] = &entry->part;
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

/* Fences the months of its letters, and of those that they may complete. */
static bool begin(IntakeBatch *batch, Error *err)
{
    Id first = batch->entries[0].id;
    DbArray *months = db_array_new(batch->arena, db_int4(0));
    int last = month_of_id(batch->entries[batch->count - 1].id);
    for (int month = month_of(id_time_us(first) - batch->config->pairing_window_us); month <= last;
         month++)
        db_array_add(months, db_int4(month));
    return db_begin(batch->db, err) &&
           db_defer_query(batch->db, sql_intake_begin,
                          DB_VALUES(db_array(months), batch_lock_key(first)), err);
}

/* One round trip, which for most batches settles that they have nothing to do with stored letters.
 */
static bool ask(IntakeBatch *batch, Error *err)
{
    g_autoptr(Rows) begun = NULL;
    if (!begin(batch, err) || !intake_lock_pair_keys(batch, err) ||
        !intake_claim_keys(batch, err) || !intake_ask_previous(batch, err) ||
        !writer_survey(&batch->writer, batch->parts, batch->part_count, err) ||
        !db_deferred_rows(batch->db, sql_intake_begin, &begun, err))
        return false;
    batch->is_converting = rows_next(begun) && rows_bool(begun);
    batch->has_copies = rows_bool(begun);
    return true;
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

/* The letters that an arrival may follow, repeat or complete. Each step shows what it loads to
 * letter/identity/ at once, since the answer tells the next step what to look for. */
static bool load(IntakeBatch *batch, Error *err)
{
    return ask(batch, err) && intake_load_copies(batch, err) && intake_load_previous(batch, err) &&
           intake_load_duplicates(batch, err) && intake_load_partners(batch, err) &&
           lock_stored_letters(batch, err);
}

/* `is_closed` says for each locked letter whether an earlier entry is its second death. */
static void decide_new_letter(IntakeBatch *batch, Entry *entry, bool *is_closed)
{
    LetterStatus *previous = intake_locked(batch, entry_previous(entry));
    if (previous) {
        bool *closed = &is_closed[previous - batch->locked];
        State state = *closed ? STATE__STATE_DIED_AGAIN : previous->state;
        if (entry->lineage.is_return && !*closed ? lineage_takes_back(&entry->lineage, previous)
                                                 : lineage_closes(&entry->lineage, state)) {
            entry->closes = previous;
            *closed = true;
        }
    }
    bool follows_success = previous && letter_may_be_processed(previous);
    entry->lineage.is_doubtful |= follows_success;
    entry->part.previous = entry_previous(entry);
    entry->part.replay_count = entry->lineage.replay_count;
    entry->part.status.doubt = lineage_doubt(&entry->lineage, &entry->letter, follows_success);
}

/* With the stored letters locked, each arrival is a duplicate, a second part or a new letter. */
static void decide(IntakeBatch *batch)
{
    bool *is_closed = ARENA_NEW(batch->arena, bool, batch->locked_count);
    batch->part_count = 0;
    for (Entry *entry = batch->entries; entry < batch->entries + batch->count; entry++) {
        if (entry->duplicate)
            continue;
        if (intake_locked(batch, entry->partner) || intake_entry(batch, entry->partner)) {
            entry->part.status.id = entry->partner;
            entry->part.second_part_id = entry->id;
        } else {
            entry->partner = (Id){0}; /* A letter that waited may have been erased since. */
            decide_new_letter(batch, entry, is_closed);
        }
        batch->parts[batch->part_count++] = &entry->part;
    }
}

/* Shows the letters to the rules and the rate alerts. */
static bool write_matches(IntakeBatch *batch, Error *err)
{
    Matches *matches = matches_new(batch->arena, batch->config);
    for (size_t i = 0; i < batch->count; i++) {
        const Entry *entry = &batch->entries[i];
        if (id_is_set(entry->partner))
            matches_add_paired(matches, entry->partner, &entry->letter);
        if (!entry_is_new(entry))
            continue;
        Letter stored = entry->letter;
        stored.cause_id = entry->part.cause->id;
        stored.revision = REVISION_NEW;
        stored.replay_count = entry->lineage.replay_count;
        stored.doubt = entry->part.status.doubt;
        Reason reason = stored.failure->reason;
        bool awaits_report =
            stored.source && entry->waits &&
            (reason == REASON__REASON_REJECTED || reason == REASON__REASON_DELIVERY_LIMIT);
        matches_try_rules(matches, entry->id, &stored, entry->part.prepared->cause,
                          awaits_report ? REPORT_GRACE_US : 0);
        matches_try_alerts(matches, entry->part.status.cause, &stored);
    }
    return matches_write(batch->db, matches, err);
}

/* In the order of locks: letters, jobs, causes. */
static bool write_all(IntakeBatch *batch, Error *err)
{
    return intake_write_second_deaths(batch, err) &&
           writer_insert(&batch->writer, batch->parts, batch->part_count, err) &&
           intake_write_pairs(batch, err) && write_matches(batch, err) &&
           writer_flush_counts(&batch->writer, err);
}

/* Second parts, and duplicates of stored letters, have theirs already. */
static void fill_receipts(const IntakeBatch *batch)
{
    const Entry *end = batch->entries + batch->count;
    for (const Entry *entry = batch->entries; entry < end; entry++) {
        if (entry_is_new(entry)) {
            entry->receipt->id = entry->id;
            entry->receipt->cause = entry->part.status.cause;
            entry->receipt->died_again =
                entry->lineage.link == LINK_CERTAIN && !entry->lineage.is_return;
        }
    }
    for (const Entry *entry = batch->entries; entry < end; entry++) {
        if (entry->repeats) {
            entry->receipt->id = entry->repeats->receipt->id;
            entry->receipt->cause = entry->repeats->receipt->cause;
        }
        g_assert(id_is_set(entry->receipt->id));
    }
}

static bool commit(const IntakeBatch *batch, Error *err)
{
    /* Has the senders acknowledged with no commit, to prove that the tests notice a loss. */
    if (FAILPOINT("sabotage.ack_without_commit", ERROR_INTERNAL, err))
        return true;
    if (WITH_FAILPOINTS("intake.commit", db_commit_with_deferred(batch->db, err), err))
        return true;
    for (size_t i = 0; err->code == ERROR_IN_DOUBT && i < batch->count; i++)
        batch->entries[i].receipt->doubted_batch = batch->entries[0].id;
    return false;
}

static bool store_batch(const Intake *intake, IntakeBatch *batch, Error *err)
{
    if (!load(batch, err))
        return false;
    decide(batch);
    if (!write_all(batch, err))
        return false;
    fill_receipts(batch);
    return intake->is_rehearsal ? db_confirm_reads(batch->db, err) : commit(batch, err);
}

bool intake_store(Intake *intake, Db *db, Arrival *const *arrivals, Receipt *const *receipts,
                  size_t count, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    const Config *config = follow_config(intake);
    IntakeBatch batch = {.config = config,
                         .db = db,
                         .arena = arena,
                         .entries = ARENA_NEW(arena, Entry, count),
                         .writer = {db, arena, tally_new(arena), intake->codec, &config->keys,
                                    config->limits.causes_per_origin, .are_arrivals = true},
                         .parts = ARENA_NEW(arena, NewPart *, count),
                         .unpaired_changes = {.arena = arena}};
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
    if (batch.count == 0 ||
        (ensure_months(intake, &batch, err) && store_batch(intake, &batch, err)))
        return true;
    db_rollback(db);
    intake->ready_month = 0;
    return false;
}

bool intake_rehearse(LiveConfig *live, Db *db, Arrival *arrival, Error *err)
{
    Intake *intake = intake_new(live);
    Receipt *receipt = &(Receipt){0};
    intake->is_rehearsal = true;
    bool passed = intake_store(intake, db, &arrival, &receipt, 1, err);
    intake_free(intake);
    return passed;
}
