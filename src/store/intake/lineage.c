/* store/intake/lineage.c: second deaths: a replayed message that comes back as a new letter. */
#include "store/intake/entry.h"

#include "base/clock.h"
#include "store/hashes.h"
#include "store/job_deaths.h"

static bool link_entries(Intaking *batch, const char *sql, const DbTable *asked, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (asked->row_count == 0)
        return true;
    if (!db_query(batch->db, sql, db_table_values(asked, DB_NO_VALUES), &rows, err))
        return false;
    while (rows_next(rows)) {
        Entry *entry = intake_entry(batch, rows_id(rows));
        entry->previous = entry->mark.letter = rows_id(rows);
        entry->replay_count = (uint32_t)rows_int(rows) + 1;
        if (!entry->has_mark)
            entry->mark.job = rows_id(rows);
    }
    return true;
}

bool intake_find_previous(Intaking *batch, Error *err)
{
    DbTable marked = {.arena = batch->arena};
    DbTable unmarked = {.arena = batch->arena};
    for (size_t i = 0; i < batch->count; i++) {
        Entry *entry = &batch->entries[i];
        const Message *message = entry->letter.message;
        entry->has_mark = replay_mark_read(message, &entry->mark);
        if (entry->has_mark)
            db_table_add(&marked, DB_VALUES(db_id(entry->id), db_int(entry->origin),
                                            db_id(entry->mark.letter)));
        /* A reporter may leave headers out. A drain does not, so an unmarked copy is no replay. */
        else if (message && message->id.len > 0 && part_kind_of(&entry->letter) == PART_REPORT)
            db_table_add(&unmarked,
                         DB_VALUES(db_id(entry->id), db_int(entry->origin),
                                   db_int(lookup_hash(TERM_MESSAGE_ID, NULL, message->id))));
    }
    return link_entries(batch, sql_previous_by_mark, &marked, err) &&
           link_entries(batch, sql_previous_by_message_id, &unmarked, err);
}

int entry_failure_against_replay(const Entry *entry)
{
    const Timestamp *failed = entry->letter.failure->time;
    if (!failed || !id_is_set(entry->previous))
        return 0;
    return timestamp_to_us(failed) < id_time_us(entry->mark.job) ? -1 : 1;
}

static TimelineEntry *death_entry(Arena *arena, const Entry *entry, Id job)
{
    TimelineEntry *death = PROTO_NEW(arena, timeline_entry);
    death->time = entry->letter.receive_time;
    death->step = STEP__STEP_DIED_AGAIN;
    death->job_id = id_format(arena, job);
    death->letter_id = id_format(arena, entry->id);
    return death;
}

bool intake_record_second_deaths(Intaking *batch, Error *err)
{
    Change *changes = ARENA_NEW(batch->arena, Change, batch->locked_count);
    SecondDeath *deaths = ARENA_NEW(batch->arena, SecondDeath, batch->locked_count);
    bool *dying = ARENA_NEW(batch->arena, bool, batch->locked_count);
    size_t count = 0;
    for (size_t i = 0; i < batch->count; i++) {
        Entry *entry = &batch->entries[i];
        LetterStatus *previous = entry_is_new(entry) ? intake_locked(batch, entry->previous) : NULL;
        if (!previous)
            continue;
        /* One replay came back twice, and one message must not be plainly open twice. */
        if (previous->state == STATE__STATE_DIED_AGAIN || dying[previous - batch->locked]) {
            entry->doubt = DOUBT__DOUBT_POSSIBLE_REDELIVERY;
            continue;
        }
        dying[previous - batch->locked] = true;
        Id job = entry->mark.job;
        deaths[count] = (SecondDeath){job, previous->id, entry->letter.failure->reason};
        changes[count++] = (Change){.status = previous,
                                    .event = LETTER_DIED_AGAIN,
                                    .entry = death_entry(batch->arena, entry, job)};
    }
    return count == 0 || (change_apply(batch->db, changes, count, batch->tally, err) &&
                          jobs_count_second_deaths(batch->db, deaths, count, err));
}
