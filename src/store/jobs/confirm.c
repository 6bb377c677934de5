/* store/jobs/confirm.c: one transaction for a batch of marks. */
#include "store/jobs/confirm.h"

#include "base/clock.h"
#include "store/audit.h"
#include "store/letters/change.h"
#include "store/pg/statement.h"

#include <stdlib.h>

/* A consumer's confirmations of one job share an audit entry for this long. */
#define AUDIT_SPAN_US MINUTE_US

typedef struct {
    MarkedLetter known;
    Id successor; /* The letter that it died again as. */
    bool is_changed;
} Locked;

typedef struct {
    Db *db;
    Arena *arena;
    const char *actor;
    IdList wanted;
    LetterStatus *statuses;
    Locked *letters; /* One for each status. */
    size_t count;
    Change *changes;
    size_t change_count;
    IdList jobs; /* One for each letter that is confirmed. */
    IdList confirmed;
} Confirming;

static Locked *find_locked(const Confirming *batch, Id id)
{
    const LetterStatus *status = change_find(batch->statuses, batch->count, id);
    return status ? &batch->letters[status - batch->statuses] : NULL;
}

static void add_entry(Arena *arena, Locked *letter, Bytes packed)
{
    TimelineEntry *entry = proto_unpack_own(arena, &timeline_entry__descriptor, packed);
    if (!entry)
        return;
    ARENA_APPEND(arena, letter->known.timeline, letter->known.entry_count, entry);
    Id successor;
    Error ignored;
    if (entry->step == STEP__STEP_DIED_AGAIN && id_parse(entry->letter_id, &successor, &ignored))
        letter->successor = successor;
}

static bool lock_and_load(Confirming *batch, Error *err)
{
    Arena *arena = batch->arena;
    const IdList *ids = &batch->wanted;
    g_autoptr(Rows) counts = NULL;
    g_autoptr(Rows) entries = NULL;
    if (!db_begin(batch->db, err) ||
        !change_lock(batch->db, ids->items, ids->count, arena, &batch->statuses, &batch->count,
                     err) ||
        !db_defer_query(batch->db, sql_letters_replay_counts,
                        db_id_set(arena, ids->items, ids->count), err) ||
        !db_query(batch->db, sql_timeline_entries, DB_VALUES(db_ids(arena, ids->items, ids->count)),
                  &entries, err) ||
        !db_deferred_rows(batch->db, sql_letters_replay_counts, &counts, err))
        return false;
    batch->letters = ARENA_NEW(arena, Locked, batch->count);
    while (rows_next(counts)) {
        Locked *letter = find_locked(batch, rows_id(counts));
        if (letter)
            letter->known = (MarkedLetter){&batch->statuses[letter - batch->letters],
                                           .replay_count = (uint32_t)rows_int(counts)};
    }
    while (rows_next(entries)) {
        Locked *letter = find_locked(batch, rows_id(entries));
        if (letter)
            add_entry(arena, letter, rows_bytes(entries));
    }
    return true;
}

/* True when some were not wanted before. */
static bool want_successors(Confirming *batch)
{
    IdList *wanted = &batch->wanted;
    size_t before = wanted->count;
    qsort(wanted->items, before, sizeof(Id), id_order);
    for (const Locked *letter = batch->letters; letter < batch->letters + batch->count; letter++)
        if (id_is_set(letter->successor) &&
            !bsearch(&letter->successor, wanted->items, before, sizeof(Id), id_order))
            ARENA_APPEND(batch->arena, wanted->items, wanted->count, letter->successor);
    return wanted->count > before;
}

/* Letters are locked in one statement, in the order of their ids. So when it turns out that more
 * are needed, it starts again. */
static bool lock_chains(Confirming *batch, Error *err)
{
    while (lock_and_load(batch, err)) {
        if (!want_successors(batch))
            return true;
        db_rollback(batch->db);
    }
    return false;
}

static TimelineEntry *add_change(Confirming *batch, Locked *letter, LetterEvent event, Step step)
{
    TimelineEntry *entry = PROTO_NEW(batch->arena, timeline_entry);
    entry->time = timestamp_new(batch->arena, clock_now_us());
    entry->step = step;
    entry->actor = batch->actor;
    letter->is_changed = true;
    Change change = {&batch->statuses[letter - batch->letters], event, .entry = entry};
    ARENA_APPEND(batch->arena, batch->changes, batch->change_count, change);
    return entry;
}

static MarkOutcome take_mark(Confirming *batch, const ReplayMark *mark)
{
    Locked *letter = find_locked(batch, mark->letter);
    MarkOutcome outcome = confirmation_judge(mark, letter ? &letter->known : &(MarkedLetter){0});
    if (!letter || !mark_outcome_confirms(outcome))
        return outcome;
    if (letter->is_changed)
        return MARK_OUTCOME__MARK_OUTCOME_ALREADY_CONFIRMED;
    add_change(batch, letter, LETTER_CONFIRMED_BY_CONSUMER, STEP__STEP_CONFIRMED)->job_id =
        id_format(batch->arena, mark->job);
    ARENA_APPEND(batch->arena, batch->jobs.items, batch->jobs.count, mark->job);
    ARENA_APPEND(batch->arena, batch->confirmed.items, batch->confirmed.count, mark->letter);
    return outcome;
}

/* The message both succeeded and failed. Its latest letter stays, and no default replay sends it.
 */
static void doubt_latest_letter(Confirming *batch, Id confirmed)
{
    Locked *latest = find_locked(batch, confirmed);
    /* Imported timelines could lead in a circle. */
    for (size_t steps = 0; latest && id_is_set(latest->successor) && steps < batch->count; steps++)
        latest = find_locked(batch, latest->successor);
    if (latest && !latest->is_changed && letter_allows(latest->known.status, LETTER_DOUBTED))
        add_change(batch, latest, LETTER_DOUBTED, STEP__STEP_DOUBTED)->letter_id =
            id_format(batch->arena, confirmed);
}

static bool write_audit(const Confirming *batch, Id job, size_t count, Error *err)
{
    AuditEntry entry = AUDIT_ENTRY__INIT;
    entry.actor = batch->actor;
    entry.action = "confirm";
    entry.job_id = id_format(batch->arena, job);
    entry.count = count;
    int64_t now_us = clock_now_us();
    g_autoptr(Rows) recent = NULL;
    return db_query(batch->db, sql_audit_find_recent,
                    DB_VALUES(db_id(id_floor(now_us - AUDIT_SPAN_US)), db_text(entry.actor),
                              db_text(entry.action), db_text(entry.job_id)),
                    &recent, err) &&
           audit_write(batch->db, rows_next(recent) ? rows_id(recent) : id_new(now_us), &entry,
                       (Numbers){0}, err);
}

static bool write_audits(const Confirming *batch, Error *err)
{
    const IdList *jobs = &batch->jobs;
    qsort(jobs->items, jobs->count, sizeof(Id), id_order);
    for (size_t start = 0, end = 0; start < jobs->count; start = end) {
        while (end < jobs->count && id_equal(jobs->items[end], jobs->items[start]))
            end++;
        if (!write_audit(batch, jobs->items[start], end - start, err))
            return false;
    }
    return true;
}

bool confirm_marks(Db *db, const char *actor, const ReplayMark *marks, MarkOutcome *outcomes,
                   size_t count, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Confirming batch = {.db = db, .arena = arena, .actor = actor};
    for (size_t i = 0; i < count; i++)
        if (!outcomes[i])
            ARENA_APPEND(arena, batch.wanted.items, batch.wanted.count, marks[i].letter);
    if (batch.wanted.count == 0)
        return true;
    if (!lock_chains(&batch, err))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!outcomes[i])
            outcomes[i] = take_mark(&batch, &marks[i]);
    /* An earlier call may have committed them without its answer, and not reached a standby. */
    if (batch.confirmed.count == 0)
        return db_confirm_reads(db, err);
    for (size_t i = 0; i < batch.confirmed.count; i++)
        doubt_latest_letter(&batch, batch.confirmed.items[i]);
    Tally *tally = tally_new(arena);
    return change_apply(db, batch.changes, batch.change_count, tally, err) &&
           db_defer(db, sql_confirming_targets_note,
                    db_id_set(arena, batch.confirmed.items, batch.confirmed.count), err) &&
           write_audits(&batch, err) && tally_flush(db, tally, err) && db_commit(db, err);
}
