/* store/jobs/chunks.c: the two transactions around a publish.
 * Each changes letters first, as the lock order demands, and only then locks the job and finds out
 * whether it had the right to. If not, it rolls back. */
#include "store/jobs/chunks.h"

#include "base/failpoint.h"
#include "store/jobs/row.h"
#include "store/letters/change.h"
#include "store/pg/statement.h"

/* One transaction on one chunk. */
typedef struct {
    Db *db;
    Arena *arena;
    Lease lease;
    const Chunk *chunk;
    LetterStatus *statuses;
    size_t status_count;
    Tally *tally;
    JobRecord record;
    bool was_held; /* The chunk, as it is stored. */
    const Id *held;
    size_t held_count;
    DbTable failures;
    DbTable unsent; /* The letters that stop their accounts. */
} Edit;

static bool edit_begin(Edit *edit, Error *err)
{
    const Chunk *chunk = edit->chunk;
    Id *ids = ARENA_NEW(edit->arena, Id, chunk->count);
    for (size_t i = 0; i < chunk->count; i++)
        ids[i] = chunk->items[i].letter;
    edit->tally = tally_new(edit->arena);
    edit->failures.arena = edit->unsent.arena = edit->arena;
    return db_begin(edit->db, err) && change_lock(edit->db, ids, chunk->count, edit->arena,
                                                  &edit->statuses, &edit->status_count, err);
}

static bool edit_lock_job(Edit *edit, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!job_lock_leased(edit->db, edit->lease, edit->arena, &edit->record, err) ||
        !db_query(edit->db, sql_job_chunk_held,
                  DB_VALUES(db_id(edit->lease.job), db_int(edit->chunk->place)), &rows, err))
        return false;
    edit->was_held = rows_next(rows);
    if (edit->was_held)
        edit->held = rows_ids(rows, edit->arena, &edit->held_count);
    return true;
}

static bool edit_commit(Edit *edit, Error *err)
{
    return db_execute_table(edit->db, sql_job_failures_add, &edit->failures, err) &&
           db_execute_table(edit->db, sql_job_accounts_stop, &edit->unsent, err) &&
           job_save(edit->db, &edit->record, edit->arena, err) &&
           tally_flush(edit->db, edit->tally, err) && db_commit(edit->db, err);
}

static bool edit_abandon(Edit *edit)
{
    db_rollback(edit->db);
    return true;
}

/* NULL when the letter is not in the store. */
static LetterStatus *status_of(const Edit *edit, const ChunkItem *item)
{
    return change_find(edit->statuses, edit->status_count, item->letter);
}

/* True when it is still pending. */
static bool count_item(Edit *edit, const ChunkItem *item)
{
    Job *job = edit->record.job;
    uint64_t published = job->published;
    const LetterStatus *status = status_of(edit, item);
    ItemResult result = chunk_count(job, edit->chunk, item, status);
    bool is_processed = status && status->success.by && !job->copy;
    if (*job->order_by && !result.is_pending && job->published == published && !is_processed)
        db_table_add(&edit->unsent, DB_VALUES(db_id(edit->lease.job), db_id(item->letter)));
    if (result.failure)
        db_table_add(&edit->failures, DB_VALUES(db_id(edit->lease.job), db_id(item->letter),
                                                db_int(result.failure), db_text(result.reason)));
    return result.is_pending;
}

static void read_chunk(Rows *rows, Arena *arena, Chunk *out)
{
    out->place = rows_int(rows);
    out->resend = rows_bool(rows);
    size_t revision_count = 0;
    const Id *letters = rows_ids(rows, arena, &out->count);
    const int64_t *revisions = rows_ints(rows, arena, &revision_count);
    out->is_last = rows_bool(rows);
    out->items = ARENA_NEW(arena, ChunkItem, out->count);
    for (size_t i = 0; i < out->count; i++)
        out->items[i] = (ChunkItem){.letter = letters[i], .revision = revisions[i], .detail = ""};
}

static bool first_chunk(Db *db, Id job, bool held, size_t limit, Arena *arena, Chunk *out,
                        Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_job_chunk_first,
                  DB_VALUES(db_id(job), db_bool(held), db_int((int64_t)limit)), &rows, err))
        return false;
    *out = (Chunk){.place = -1};
    if (rows_next(rows))
        read_chunk(rows, arena, out);
    return true;
}

bool job_chunk_next(Db *db, Id job, size_t limit, Arena *arena, Chunk *out, Error *err)
{
    return first_chunk(db, job, false, limit, arena, out, err);
}

bool job_chunk_find_redirects(Db *db, const Job *job, Chunk *chunk, Error *err)
{
    if (job->n_redirects == 0)
        return true;
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Rows) rows = NULL;
    DbArray *letters = db_array_new(arena, db_id((Id){0}));
    for (size_t i = 0; i < chunk->count; i++)
        db_array_add(letters, db_id(chunk->items[i].letter));
    if (!db_query(db, sql_job_redirects, DB_VALUES(db_id(id_of(job->id)), db_array(letters)), &rows,
                  err))
        return false;
    for (ChunkItem *item = chunk->items; rows_next(rows); item++) {
        int64_t number = rows_int(rows);
        for (size_t i = 0; i < job->n_redirects; i++)
            if (job->redirects[i]->number == number)
                item->redirect = job->redirects[i];
    }
    return true;
}

/* Two plans that were made side by side may each have a letter with the same value. */
static bool claim_values(Edit *edit, Chunk *chunk, Error *err)
{
    DbTable values = {.arena = edit->arena};
    for (const ChunkItem *item = chunk->items; item < chunk->items + chunk->count; item++)
        if (item->held && id_is_set(item->once_per))
            db_table_add(&values, DB_VALUES(db_id(item->once_per), db_id(item->letter),
                                            db_int(item - chunk->items)));
    if (values.row_count == 0)
        return true;
    g_autoptr(Rows) taken = NULL;
    if (!db_defer(edit->db, sql_once_lock, DB_NO_VALUES, err) ||
        !db_query(edit->db, sql_once_claim,
                  db_table_values(&values, DB_VALUES(db_id(id_new(clock_now_us())))), &taken, err))
        return false;
    while (rows_next(taken))
        chunk->items[rows_int(taken)].held = false;
    return true;
}

/* With its message id and without, since a reporter may leave that out. */
static bool note_copies(const Edit *edit, Error *err)
{
    g_autoptr(GByteArray) rows = g_byte_array_new();
    int64_t now_us = clock_now_us();
    const Chunk *chunk = edit->chunk;
    for (const ChunkItem *item = chunk->items; item < chunk->items + chunk->count; item++) {
        const Bytes ids[] = {BYTES(""), item->message_id};
        for (size_t i = 0; item->held && i <= (item->message_id.len > 0); i++)
            db_copy_add(rows,
                        DB_VALUES(db_int(sent_copy_key(item->digest, ids[i])), db_time(now_us),
                                  db_id(edit->lease.job), db_text(item->target->broker),
                                  db_text(item->target->queue),
                                  db_int4(item->digest.correlation_id), db_int4(item->digest.key)));
    }
    return db_copy(edit->db, sql_copies_add, rows, err);
}

static bool claim_letters(Edit *edit, Chunk *chunk, Error *err)
{
    for (ChunkItem *item = chunk->items; item < chunk->items + chunk->count; item++)
        item->held = chunk_may_claim(item, status_of(edit, item));
    if (chunk->is_copy)
        return note_copies(edit, err);
    if (!claim_values(edit, chunk, err))
        return false;
    Change *changes = ARENA_NEW(edit->arena, Change, chunk->count);
    size_t count = 0;
    for (const ChunkItem *item = chunk->items; item < chunk->items + chunk->count; item++)
        if (item->held)
            changes[count++] = (Change){.status = status_of(edit, item),
                                        .event = LETTER_CLAIMED,
                                        .job = edit->lease.job,
                                        .target = item->target,
                                        .digest = item->digest,
                                        .message_id = item->message_id};
    return change_apply(edit->db, changes, count, edit->tally, err);
}

/* `held` is in the order of the items. */
static void adopt_claim(Chunk *chunk, const Id *held, size_t held_count)
{
    size_t next = 0;
    for (ChunkItem *item = chunk->items; item < chunk->items + chunk->count; item++) {
        item->held = next < held_count && id_equal(item->letter, held[next]);
        next += item->held;
    }
}

bool job_chunk_claim(Db *db, Lease lease, Chunk *chunk, bool *claimed, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Edit edit = {.db = db, .arena = arena, .lease = lease, .chunk = chunk};
    if (!edit_begin(&edit, err) || !claim_letters(&edit, chunk, err) || !edit_lock_job(&edit, err))
        return false;
    if (edit.was_held) /* An earlier attempt committed, though it got no answer. */
        adopt_claim(chunk, edit.held, edit.held_count);
    *claimed = edit.was_held || edit.record.job->state == JOB_STATE__JOB_STATE_RUNNING;
    if (edit.was_held || !*claimed)
        return edit.was_held ? db_confirm_reads(db, err) : edit_abandon(&edit);

    DbArray *letters = db_array_new(arena, db_id((Id){0}));
    for (const ChunkItem *item = chunk->items; item < chunk->items + chunk->count; item++) {
        if (item->held)
            db_array_add(letters, db_id(item->letter));
        else
            count_item(&edit, item);
    }
    edit.record.job->detail = "";
    return db_execute(db, sql_job_chunk_hold,
                      DB_VALUES(db_id(lease.job), db_int(chunk->place),
                                db_int((int64_t)chunk->count), db_array(letters)),
                      err) &&
           WITH_FAILPOINTS("replay.claim", edit_commit(&edit, err), err);
}

static TimelineEntry *entry_for(Arena *arena, const Job *job, const ChunkItem *item)
{
    static const Step steps[] = {
        [SEND_PUBLISHED] = STEP__STEP_REPLAYED,
        [SEND_FAILED] = STEP__STEP_REPLAY_FAILED,
        [SEND_IN_DOUBT] = STEP__STEP_REPLAY_IN_DOUBT,
        [SEND_LOST] = STEP__STEP_REPLAY_IN_DOUBT,
        [SEND_MAYBE_EVICTED] = STEP__STEP_REPLAY_IN_DOUBT,
    };
    if (item->result == SEND_UNSENT)
        return NULL;
    TimelineEntry *entry = PROTO_NEW(arena, timeline_entry);
    entry->time = timestamp_new(arena, clock_now_us());
    bool is_returned = job->return_to_source && item->result == SEND_PUBLISHED;
    entry->step = is_returned ? STEP__STEP_RETURNED : steps[item->result];
    entry->actor = job->actor;
    entry->note = job->note;
    entry->job_id = job->id;
    entry->detail = item->detail;
    entry->sent_message = item->result == SEND_FAILED ? NULL : item->repaired;
    return entry;
}

static bool release_letters(Edit *edit, const Job *job, Error *err)
{
    const Chunk *chunk = edit->chunk;
    Change *changes = ARENA_NEW(edit->arena, Change, chunk->count);
    size_t count = 0;
    const ChunkItem *previous = NULL;
    for (const ChunkItem *item = chunk->items; item < chunk->items + chunk->count; item++) {
        LetterStatus *status = status_of(edit, item);
        LetterEvent event;
        if (!chunk_release_event(item, status, edit->lease.job, &event))
            continue;
        if (job->return_to_source && event == LETTER_PUBLISHED)
            event = LETTER_RETURNED;
        bool same_entry = previous && previous->result == item->result &&
                          previous->detail == item->detail && previous->repaired == item->repaired;
        changes[count] = (Change){.status = status, .event = event};
        changes[count].entry =
            same_entry ? changes[count - 1].entry : entry_for(edit->arena, job, item);
        count++;
        previous = item;
    }
    return change_apply(edit->db, changes, count, edit->tally, err);
}

/* Counts the held items, and keeps in the chunk those that are to be tried again. */
static bool count_or_requeue(Edit *edit, Error *err)
{
    const Chunk *chunk = edit->chunk;
    DbArray *letters = db_array_new(edit->arena, db_id((Id){0}));
    DbArray *revisions = db_array_new(edit->arena, db_int(0));
    bool resend = chunk->resend;
    for (const ChunkItem *item = chunk->items; item < chunk->items + chunk->count; item++) {
        if (item->held && count_item(edit, item)) {
            db_array_add(letters, db_id(item->letter));
            db_array_add(revisions, db_int(status_of(edit, item)->revision));
            resend |= item->result == SEND_LOST;
        }
    }
    return db_execute(edit->db, sql_job_chunk_settle,
                      DB_VALUES(db_id(edit->lease.job), db_int(chunk->place), db_array(letters),
                                db_array(revisions), db_bool(resend)),
                      err);
}

bool job_chunk_settle(Db *db, Lease lease, const Job *job, const Chunk *chunk, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Edit edit = {.db = db, .arena = arena, .lease = lease, .chunk = chunk};
    if (!edit_begin(&edit, err) || !release_letters(&edit, job, err) || !edit_lock_job(&edit, err))
        return false;
    if (!edit.was_held) /* An earlier attempt committed, though it got no answer. */
        return db_confirm_reads(db, err);
    return count_or_requeue(&edit, err) &&
           WITH_FAILPOINTS("replay.record", edit_commit(&edit, err), err);
}

bool job_chunks_recover(Db *db, Lease lease, Error *err)
{
    for (;;) {
        g_autoptr(Arena) arena = arena_new();
        JobRecord record;
        Chunk chunk;
        if (!first_chunk(db, lease.job, true, JOB_CHUNK_LETTERS, arena, &chunk, err))
            return false;
        if (chunk.place < 0)
            return true;
        for (size_t i = 0; i < chunk.count; i++)
            chunk.items[i] = (ChunkItem){.letter = chunk.items[i].letter,
                                         .result = SEND_LOST,
                                         .held = true,
                                         .detail = JOB_LOST_WORKER};
        if (!job_get_leased(db, lease, arena, &record, err))
            return false;
        chunk.is_copy = record.job->copy;
        if (!job_chunk_settle(db, lease, record.job, &chunk, err))
            return false;
    }
}
