/* store/intake/partners.c: one report and one drained copy of the same death make one letter.
 * Equal messages share a key and pair one to one. Where a half only nearly fits, both are kept and
 * the later is doubtful, for sending both might deliver one message twice. */
#include "store/intake/entry.h"

#include "base/clock.h"
#include "base/digest.h"

typedef enum {
    FIT_EXACT,
    FIT_BUT_FOR_THE_MARK, /* The report has none, as when its sender leaves headers out. */
    FIT_BUT_TOO_OLD,
} Fit;

/* A possible redelivery might take the report that belongs to an equal message. */
static bool seeks_partner(const Entry *entry)
{
    return entry->arrival->pairable && entry->letter.message && !entry->duplicate &&
           entry->doubt == DOUBT__DOUBT_UNSPECIFIED;
}

static Id pair_key_of(const Letter *letter)
{
    return digest_id(DIGEST_OF(bytes_of_string(letter->origin->broker),
                               bytes_of_string(letter->origin->queue), letter->message->id,
                               message_body(letter->message)));
}

static bool is_report(const Entry *entry)
{
    return part_kind_of(&entry->letter) == PART_REPORT;
}

static bool is_seeking(const Entry *entry)
{
    return id_is_set(entry->pair_key) && !id_is_set(entry->partner);
}

static void add_seeker(const Intaking *batch, DbTable *seekers, const Entry *entry, Fit fit)
{
    Id low = entry->mark.letter;
    Id high = entry->mark.letter;
    Id oldest = id_floor(id_time_us(batch->entries[0].id) - batch->config->pairing_window_us);
    if (fit == FIT_BUT_TOO_OLD)
        oldest = (Id){0};
    if (fit == FIT_BUT_FOR_THE_MARK) {
        if (is_report(entry) == entry->has_mark)
            return;
        /* A report from before the job cannot be of its replay. */
        low = (Id){0};
        high = is_report(entry) ? id_ceiling() : low;
        oldest = is_report(entry) ? oldest : entry->mark.job;
    }
    db_table_add(seekers, DB_VALUES(db_id(entry->id), db_id(entry->pair_key),
                                    db_int(is_report(entry) ? PART_DRAINED : PART_REPORT),
                                    db_bound(low), db_bound(high), db_bound(oldest)));
}

static void take_stored(Entry *entry, Id letter, Fit fit)
{
    entry->has_near_miss = !id_is_set(letter);
    if (entry->has_near_miss)
        return;
    bool is_late_report =
        id_equal(letter, entry->previous) && entry_failure_against_replay(entry) < 0;
    if (fit == FIT_EXACT || is_late_report)
        entry->partner = letter;
    else
        entry->doubt = DOUBT__DOUBT_POSSIBLE_REDELIVERY;
}

static bool seek_stored(Intaking *batch, Fit fit, Error *err)
{
    DbTable seekers = {.arena = batch->arena};
    for (size_t i = 0; i < batch->count; i++) {
        const Entry *entry = &batch->entries[i];
        if (is_seeking(entry) && (fit == FIT_EXACT || entry->has_near_miss))
            add_seeker(batch, &seekers, entry, fit);
    }
    if (seekers.row_count == 0)
        return true;
    g_autoptr(Rows) rows = NULL;
    if (!db_query(batch->db, sql_unpaired_take, db_table_values(&seekers, DB_NO_VALUES), &rows,
                  err))
        return false;
    while (rows_next(rows)) {
        Entry *entry = intake_entry(batch, rows_id(rows));
        take_stored(entry, rows_id(rows), fit);
    }
    return true;
}

static bool fits(const Entry *first, const Entry *second, Fit fit)
{
    if (!id_equal(first->pair_key, second->pair_key) || !is_seeking(first) ||
        is_report(first) == is_report(second))
        return false;
    if (fit == FIT_EXACT)
        return id_equal(first->mark.letter, second->mark.letter);
    return !(is_report(first) ? first : second)->has_mark;
}

static void seek_within_batch(Intaking *batch, Fit fit)
{
    bool seen_kind[2] = {false};
    for (size_t i = 0; i < batch->count; i++) {
        Entry *second = &batch->entries[i];
        if (!is_seeking(second))
            continue;
        seen_kind[is_report(second)] = true;
        Entry *first = seen_kind[!is_report(second)] ? batch->entries : second;
        while (first < second && !fits(first, second, fit))
            first++;
        if (first == second)
            continue;
        first->pair_key = (Id){0};
        if (fit == FIT_EXACT)
            second->partner = first->id;
        else
            second->doubt = DOUBT__DOUBT_POSSIBLE_REDELIVERY;
    }
}

bool intake_find_partners(Intaking *batch, Error *err)
{
    DbTable origins = {.arena = batch->arena};
    for (size_t i = 0; i < batch->count; i++) {
        Entry *entry = &batch->entries[i];
        if (seeks_partner(entry)) {
            entry->pair_key = pair_key_of(&entry->letter);
            db_table_add(&origins, DB_VALUES(db_int(entry->origin)));
        }
    }
    /* Two halves that commit side by side would each miss the other. */
    if (!db_defer_table(batch->db, sql_unpaired_lock, &origins, err) ||
        !seek_stored(batch, FIT_EXACT, err))
        return false;
    seek_within_batch(batch, FIT_EXACT);
    seek_within_batch(batch, FIT_BUT_FOR_THE_MARK);
    return seek_stored(batch, FIT_BUT_FOR_THE_MARK, err) &&
           seek_stored(batch, FIT_BUT_TOO_OLD, err);
}
