/* store/intake/lineage.c: a replayed or returned message that comes back as a new letter. */
#include "store/intake/batch.h"

#include "store/jobs/jobs.h"
#include "store/letters/hashes.h"
#include "store/letters/letters.h"
#include "store/letters/months.h"

LastSend last_send_read(Rows *rows, const Origin *origin)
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
    int64_t went_to = rows_int(rows);
    int64_t came_from = rows_int(rows);
    if (!origin)
        return send;
    int64_t here = origin_hash(origin);
    /* A message that no queue took was sent to its exchange, which chose the queue. */
    send.went_here = went_to == here || (came_from == place_hash(origin->broker, "") &&
                                         went_to == place_hash(origin->broker, origin->exchange));
    send.came_from_here = came_from == here;
    return send;
}

/* The arrivals that can be linked only by their message ids, with the hashes of those. */
static DbTable unmarked_arrivals(const IntakeBatch *batch)
{
    DbTable unmarked = {.arena = batch->arena};
    for (const Entry *entry = batch->entries; entry < batch->entries + batch->count; entry++)
        if (lineage_needs_id(&entry->lineage, &entry->letter))
            db_table_add(&unmarked, DB_VALUES(db_id(entry->id),
                                              db_int(lookup_hash(TERM_MESSAGE_ID, NULL,
                                                                 entry->letter.message->id))));
    return unmarked;
}

bool intake_ask_previous(IntakeBatch *batch, Error *err)
{
    batch->unmarked = unmarked_arrivals(batch);
    return batch->unmarked.row_count == 0 ||
           db_defer_query(batch->db, sql_sent_find, db_table_values(&batch->unmarked, DB_NO_VALUES),
                          err);
}

bool intake_load_copies(IntakeBatch *batch, Error *err)
{
    DbTable unmarked = {.arena = batch->arena};
    for (const Entry *entry = batch->entries; entry < batch->entries + batch->count; entry++) {
        const Message *message = entry->letter.message;
        if (batch->has_copies && lineage_needs_copies(&entry->lineage, &entry->letter))
            db_table_add(&unmarked,
                         DB_VALUES(db_id(entry->id),
                                   db_int(sent_copy_key(sent_digest_of(message), message->id))));
    }
    if (unmarked.row_count == 0)
        return true;
    g_autoptr(Rows) rows = NULL;
    if (!db_query(batch->db, sql_copies_find, db_table_values(&unmarked, DB_NO_VALUES), &rows, err))
        return false;
    while (rows_next(rows)) {
        Entry *entry = intake_entry(batch, rows_id(rows));
        SentCopy copy = {.job = rows_id(rows)};
        copy.sent_at_us = rows_time(rows);
        copy.broker = rows_text(rows, batch->arena);
        copy.queue = rows_text(rows, batch->arena);
        copy.digest.correlation_id = (int32_t)rows_int(rows);
        copy.digest.key = (int32_t)rows_int(rows);
        lineage_follow_copy(&entry->lineage, &entry->letter, &copy);
    }
    return true;
}

/* Pairs of an arrival and a letter that it may follow. */
typedef struct {
    DbTable pairs;
    IdList letters;
} Links;

static void add_link(Links *links, Id arrival, Id letter)
{
    db_table_add(&links->pairs, DB_VALUES(db_id(arrival), db_id(letter)));
    ARENA_APPEND(links->pairs.arena, links->letters.items, links->letters.count, letter);
}

static bool add_links_by_id(IntakeBatch *batch, Links *links, Error *err)
{
    g_autoptr(Rows) sent = NULL;
    g_autoptr(Rows) unconverted = NULL;
    if (!db_deferred_rows(batch->db, sql_sent_find, &sent, err) ||
        (batch->is_converting &&
         !db_query(batch->db, sql_sent_find_unconverted,
                   db_table_values(&batch->unmarked, DB_NO_VALUES), &unconverted, err)))
        return false;
    Rows *rows = unconverted ? unconverted : sent;
    while (rows_next(rows)) {
        Id arrival = rows_id(rows);
        add_link(links, arrival, rows_id(rows));
    }
    return true;
}

/* 0.1.0 kept no digest of what it sent. Unless it was repaired, that is the stored message. */
static bool recall_digest(Db *db, LastSend *send, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Letter *letter = NULL;
    size_t loaded = 0;
    if (!letters_load_messages(db, &send->letter, 1, SIZE_MAX, arena, &letter, &loaded, err))
        return false;
    if (letter && letter->message)
        send->digest = sent_digest_of(letter->message);
    return true;
}

bool intake_load_previous(IntakeBatch *batch, Error *err)
{
    Links links = {.pairs.arena = batch->arena};
    for (const Entry *entry = batch->entries; entry < batch->entries + batch->count; entry++)
        if (entry->lineage.has_header)
            add_link(&links, entry->id, entry->lineage.mark.letter);
    if (batch->unmarked.row_count > 0 && !add_links_by_id(batch, &links, err))
        return false;
    if (links.letters.count == 0)
        return true;
    /* The fences come before any read of `letter`, whose lock would hold up whoever has one. */
    g_autoptr(Rows) rows = NULL;
    if (!months_fence(batch->db, links.letters.items, links.letters.count, err) ||
        !db_query(batch->db, sql_previous_sends, db_table_values(&links.pairs, DB_NO_VALUES), &rows,
                  err))
        return false;
    for (const Entry *settled = NULL; rows_next(rows);) {
        Entry *entry = intake_entry(batch, rows_id(rows));
        LastSend send = last_send_read(rows, entry->letter.origin);
        if (entry->lineage.has_header) {
            lineage_follow_header(&entry->lineage, &entry->letter, &send);
        } else if (entry != settled && send.went_here) {
            if (send.sent_at_us == 0 && !recall_digest(batch->db, &send, err))
                return false;
            if (lineage_follow_id(&entry->lineage, &entry->letter, &send))
                settled = entry;
        }
    }
    return true;
}

static Change closing_change(Arena *arena, const Entry *entry)
{
    bool is_return = entry->lineage.is_return;
    TimelineEntry *step = PROTO_NEW(arena, timeline_entry);
    step->time = entry->letter.receive_time;
    step->step = is_return ? STEP__STEP_DRAINED_AGAIN : STEP__STEP_DIED_AGAIN;
    step->job_id = id_format(arena, entry->lineage.mark.job);
    step->letter_id = id_format(arena, entry->id);
    return (Change){.status = entry->closes,
                    .event = is_return ? LETTER_DRAINED_AGAIN : LETTER_DIED_AGAIN,
                    .entry = step};
}

bool intake_write_second_deaths(IntakeBatch *batch, Error *err)
{
    Change *changes = ARENA_NEW(batch->arena, Change, batch->locked_count);
    Id *jobs = ARENA_NEW(batch->arena, Id, batch->locked_count);
    Id *letters = ARENA_NEW(batch->arena, Id, batch->locked_count);
    size_t count = 0;
    size_t deaths = 0;
    DbTable successions = {.arena = batch->arena};
    for (const Entry *entry = batch->entries; entry < batch->entries + batch->count; entry++) {
        if (entry_is_new(entry) && id_is_set(entry->part.previous))
            db_table_add(&successions, DB_VALUES(db_id(entry->part.previous), db_id(entry->id),
                                                 db_bool(entry->closes != NULL)));
        if (!entry->closes)
            continue;
        g_assert(count < batch->locked_count);
        changes[count++] = closing_change(batch->arena, entry);
        if (!entry->lineage.is_return) {
            jobs[deaths] = entry->lineage.mark.job;
            letters[deaths++] = entry->closes->id;
        }
    }
    return db_defer_table(batch->db, sql_successions_add, &successions, err) &&
           (count == 0 || change_apply(batch->db, changes, count, batch->writer.tally, err)) &&
           (deaths == 0 || jobs_count_second_deaths(batch->db, jobs, letters, deaths, err));
}
