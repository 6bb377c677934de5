/* store/intake/lineage.c: second deaths: a replayed message that comes back as a new letter. */
#include "store/intake/batch.h"

#include "store/jobs/jobs.h"
#include "store/letters/hashes.h"

LastSend last_send_read(Rows *rows, int64_t origin)
{
    LastSend send = {.letter = rows_id(rows)};
    send.state = (State)rows_int(rows);
    send.doubt = (Doubt)rows_int(rows);
    send.replay_count = (uint32_t)rows_int(rows);
    send.job = rows_id(rows);
    send.sent_at_us = rows_time(rows);
    send.digest.body = rows_int(rows);
    send.digest.correlation_id = (int32_t)rows_int(rows);
    send.digest.key = (int32_t)rows_int(rows);
    send.went_here = rows_int(rows) == origin;
    send.came_from_here = rows_int(rows) == origin;
    return send;
}

/* The rows of one entry come together. */
static bool follow(IntakeBatch *batch, const char *sql, const DbTable *asked, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (asked->row_count == 0)
        return true;
    if (!db_query(batch->db, sql, db_table_values(asked, DB_NO_VALUES), &rows, err))
        return false;
    for (const Entry *settled = NULL; rows_next(rows);) {
        Entry *entry = intake_entry(batch, rows_id(rows));
        LastSend send = last_send_read(rows, entry->part.origin);
        if (entry->lineage.has_header)
            lineage_follow_header(&entry->lineage, &entry->letter, &send);
        else if (entry != settled && lineage_follow_id(&entry->lineage, &entry->letter, &send))
            settled = entry;
    }
    return true;
}

bool intake_load_previous(IntakeBatch *batch, Error *err)
{
    DbTable marked = {.arena = batch->arena};
    DbTable unmarked = {.arena = batch->arena};
    for (const Entry *entry = batch->entries; entry < batch->entries + batch->count; entry++) {
        if (entry->lineage.has_header)
            db_table_add(&marked, DB_VALUES(db_id(entry->id), db_id(entry->lineage.mark.letter)));
        if (lineage_needs_id(&entry->lineage, &entry->letter))
            db_table_add(&unmarked, DB_VALUES(db_id(entry->id), db_int(entry->part.origin),
                                              db_int(lookup_hash(TERM_MESSAGE_ID, NULL,
                                                                 entry->letter.message->id))));
    }
    return follow(batch, sql_previous_by_mark, &marked, err) &&
           follow(batch, sql_previous_by_message_id, &unmarked, err);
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

bool intake_write_second_deaths(IntakeBatch *batch, Error *err)
{
    Change *changes = ARENA_NEW(batch->arena, Change, batch->locked_count);
    Id *jobs = ARENA_NEW(batch->arena, Id, batch->locked_count);
    Id *letters = ARENA_NEW(batch->arena, Id, batch->locked_count);
    size_t count = 0;
    for (const Entry *entry = batch->entries; entry < batch->entries + batch->count; entry++) {
        if (!entry->closes)
            continue;
        g_assert(count < batch->locked_count);
        Id job = jobs[count] = entry->lineage.mark.job;
        letters[count] = entry->closes->id;
        changes[count++] = (Change){.status = entry->closes,
                                    .event = LETTER_DIED_AGAIN,
                                    .entry = death_entry(batch->arena, entry, job)};
    }
    return count == 0 || (change_apply(batch->db, changes, count, batch->writer.tally, err) &&
                          jobs_count_second_deaths(batch->db, jobs, letters, count, err));
}
