/* store/letters/triage.c: one chunk of a discard, a confirmation or a reopen. */
#include "store/letters/triage.h"

#include "base/clock.h"
#include "store/audit.h"
#include "store/letters/change.h"
#include "store/pg/statement.h"

#include <stdlib.h>

const TriageKind triage_discard = {"discard", STATE__STATE_OPEN, LETTER_DISCARDED,
                                   STEP__STEP_DISCARDED};
const TriageKind triage_reopen = {"reopen", STATE__STATE_DISCARDED, LETTER_REOPENED,
                                  STEP__STEP_REOPENED};
const TriageKind triage_confirm = {"confirm", STATE__STATE_UNSPECIFIED,
                                   LETTER_CONFIRMED_BY_OPERATOR, STEP__STEP_CONFIRMED};
const TriageKind triage_withdraw = {"reopen", STATE__STATE_UNSPECIFIED,
                                    LETTER_CONFIRMATION_WITHDRAWN,
                                    STEP__STEP_CONFIRMATION_WITHDRAWN};

static bool write_audit(Db *db, const Triage *triage, Numbers causes, Error *err)
{
    AuditEntry entry = AUDIT_ENTRY__INIT;
    entry.actor = triage->actor;
    entry.action = triage->kind->action;
    entry.query = triage->query;
    entry.note = triage->note;
    entry.detail = triage->detail ? triage->detail : "";
    entry.count = causes.count;
    return causes.count == 0 || audit_write(db, triage->audit_id, &entry, causes, err);
}

/* A compensated letter is `discarded`, so a broad reopen takes it too. It must not come back as
 * one that a default replay sends. */
static bool doubt_the_compensated(Db *db, LetterStatus *statuses, size_t locked, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Rows) rows = NULL;
    Id *ids = ARENA_NEW(arena, Id, locked);
    for (size_t i = 0; i < locked; i++)
        ids[i] = statuses[i].id;
    if (!db_query(db, sql_timeline_entries, DB_VALUES(db_ids(arena, ids, locked)), &rows, err))
        return false;
    while (locked > 0 && rows_next(rows)) {
        Id id = rows_id(rows);
        const TimelineEntry *entry =
            proto_unpack_own(arena, &timeline_entry__descriptor, rows_bytes(rows));
        LetterStatus *status = bsearch(&id, statuses, locked, sizeof *statuses, id_order);
        if (status && entry && entry->step == STEP__STEP_COMPENSATED)
            status->doubt = DOUBT__DOUBT_UNCONFIRMED_COMPENSATION;
    }
    return true;
}

static bool record_discard(Db *db, Id discard, Id chunk, const Change *changes, size_t count,
                           Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    DbArray *letters = db_array_new(arena, db_id(chunk));
    for (size_t i = 0; i < count; i++)
        db_array_add(letters, db_id(changes[i].status->id));
    return count == 0 || db_defer(db, sql_discard_chunk_add,
                                  DB_VALUES(db_id(discard), db_id(chunk), db_array(letters)), err);
}

static bool change_locked(Db *db, const Triage *triage, LetterStatus *statuses, size_t locked,
                          size_t *changed, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    if (triage->kind->event == LETTER_REOPENED && !doubt_the_compensated(db, statuses, locked, err))
        return false;

    Id chunk = id_new(clock_now_us());
    TimelineEntry entry = TIMELINE_ENTRY__INIT;
    entry.time = timestamp_new(arena, id_time_us(chunk));
    entry.step = triage->kind->step;
    entry.actor = triage->actor;
    entry.note = triage->note;
    Change *changes = ARENA_NEW(arena, Change, locked);
    *changed = 0;
    for (size_t i = 0; i < locked; i++)
        if (letter_allows(&statuses[i], triage->kind->event))
            changes[(*changed)++] =
                (Change){.status = &statuses[i], .event = triage->kind->event, .entry = &entry};
    Numbers causes = {ARENA_NEW(arena, int64_t, *changed), *changed};
    for (size_t i = 0; i < *changed; i++)
        causes.items[i] = changes[i].status->cause;
    Tally *tally = tally_new(arena);
    return (triage->kind->event != LETTER_DISCARDED ||
            record_discard(db, triage->audit_id, chunk, changes, *changed, err)) &&
           change_apply(db, changes, *changed, tally, err) &&
           write_audit(db, triage, causes, err) && tally_flush(db, tally, err);
}

bool triage_apply(Db *db, const Triage *triage, const Id *ids, size_t count, size_t *changed,
                  Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    bool own_transaction = !db_in_transaction(db);
    LetterStatus *statuses = NULL;
    size_t locked = 0;
    return (!own_transaction || db_begin(db, err)) &&
           change_lock(db, ids, count, arena, &statuses, &locked, err) &&
           change_locked(db, triage, statuses, locked, changed, err) &&
           (!own_transaction || db_commit(db, err));
}

bool triage_apply_unchanged(Db *db, const Triage *triage, Letter *const *letters, size_t count,
                            size_t *changed, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Id *ids = ARENA_NEW(arena, Id, count);
    for (size_t i = 0; i < count; i++)
        ids[i] = id_of(letters[i]->id);
    LetterStatus *statuses = NULL;
    size_t locked = 0;
    if (!db_begin(db, err) || !change_lock(db, ids, count, arena, &statuses, &locked, err))
        return false;
    bool *is_unchanged = ARENA_NEW(arena, bool, locked);
    for (size_t i = 0; i < count; i++) {
        const LetterStatus *status = change_find(statuses, locked, ids[i]);
        if (status)
            is_unchanged[status - statuses] = status->revision == letters[i]->revision;
    }
    size_t kept = 0;
    for (size_t i = 0; i < locked; i++)
        if (is_unchanged[i])
            statuses[kept++] = statuses[i];
    return change_locked(db, triage, statuses, kept, changed, err) && db_commit(db, err);
}

bool discard_next_chunk(Db *db, Id discard, Id after, Arena *arena, DiscardChunk *out, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_discard_chunk_next, DB_VALUES(db_id(discard), db_bound(after)), &rows,
                  err))
        return false;
    *out = (DiscardChunk){0};
    if (rows_next(rows)) {
        out->id = rows_id(rows);
        out->letters.items = rows_ids(rows, arena, &out->letters.count);
    }
    return true;
}
