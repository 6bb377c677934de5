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
    entry.count = causes.count;
    return causes.count == 0 || audit_write(db, triage->audit_id, &entry, causes, err);
}

/* A compensated letter is `discarded`, so a broad reopen takes it too. It must not come back as
 * one that a default replay sends. */
static bool doubt_the_compensated(Db *db, const Id *ids, size_t count, LetterStatus *statuses,
                                  size_t locked, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_timeline_entries, DB_VALUES(db_ids(arena, ids, count)), &rows, err))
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

bool triage_apply(Db *db, const Triage *triage, const Id *ids, size_t count, size_t *changed,
                  Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    bool own_transaction = !db_in_transaction(db);
    LetterStatus *statuses = NULL;
    size_t locked = 0;
    if ((own_transaction && !db_begin(db, err)) ||
        !change_lock(db, ids, count, arena, &statuses, &locked, err) ||
        (triage->kind->event == LETTER_REOPENED &&
         !doubt_the_compensated(db, ids, count, statuses, locked, err)))
        return false;

    TimelineEntry entry = TIMELINE_ENTRY__INIT;
    entry.time = timestamp_new(arena, clock_now_us());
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
    return change_apply(db, changes, *changed, tally, err) &&
           write_audit(db, triage, causes, err) && tally_flush(db, tally, err) &&
           (!own_transaction || db_commit(db, err));
}
