/* store/causes/causes.c: reading causes with their counters, and an operator's changes to them. */
#include "store/causes/causes.h"

#include "base/clock.h"
#include "store/audit.h"
#include "store/letters/months.h"
#include "store/letters/narrowing.h"
#include "store/pg/statement.h"

enum {
    VISITED_AT_ONCE = 5000,
    MARKED_AT_ONCE = 20000
};

static Cause *read_cause(Rows *rows, Arena *arena)
{
    Cause *cause = PROTO_NEW(arena, cause);
    cause->id = cause_id_format(arena, rows_int(rows));
    cause->open_count = (uint64_t)rows_int(rows);
    cause->total_count = (uint64_t)rows_int(rows);
    cause->title = rows_text(rows, arena);
    cause->pattern = rows_text(rows, arena);
    cause->origin = PROTO_NEW(arena, origin);
    cause->origin->broker = rows_text(rows, arena);
    cause->origin->queue = rows_text(rows, arena);
    cause->reason = (Reason)rows_int(rows);
    cause->type = rows_text(rows, arena);
    cause->code = rows_text(rows, arena);
    cause->frame = rows_text(rows, arena);
    cause->note = rows_text(rows, arena);
    cause->muted = rows_bool(rows);
    cause->regressed = rows_bool(rows);
    cause->create_time = rows_timestamp(rows, arena);
    cause->first_time = rows_timestamp(rows, arena);
    cause->last_time = rows_timestamp(rows, arena);
    cause->found_in = rows_text(rows, arena);
    return cause;
}

static DbValue choices_value(Arena *arena, const Choices *choices)
{
    return db_if(choices->narrows, db_ints(arena, choices->items, choices->count));
}

bool causes_get(Db *db, const int64_t *ids, size_t count, Arena *arena, Causes *out, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    /* For its settings: with a storm's stale statistics, PostgreSQL would compile this each time.
     */
    bool own_transaction = count > 1 && !db_in_transaction(db);
    bool done = (!own_transaction || db_begin(db, err)) &&
                db_query(db, sql_causes_get, DB_VALUES(db_ints(arena, ids, count)), &rows, err);
    if (own_transaction)
        db_rollback(db);
    if (!done)
        return false;
    *out = (Causes){ARENA_NEW(arena, Cause *, rows_count(rows)), 0};
    while (rows_next(rows))
        out->items[out->count++] = read_cause(rows, arena);
    return true;
}

bool cause_refuse_unknown(int64_t id, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    return error_set(err, ERROR_NOT_FOUND, "there is no cause %s", cause_id_format(arena, id));
}

bool cause_get(Db *db, int64_t id, Arena *arena, Cause **out, Error *err)
{
    Causes causes = {0};
    if (!causes_get(db, &id, 1, arena, &causes, err))
        return false;
    if (causes.count == 0)
        return cause_refuse_unknown(id, err);
    *out = causes.items[0];
    return true;
}

bool causes_newest_letters(Db *db, Causes causes, Id *letters, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Rows) rows = NULL;
    DbArray *ids = db_array_new(arena, db_int(0));
    for (size_t i = 0; i < causes.count; i++)
        db_array_add(ids, db_int(cause_id_of(causes.items[i]->id)));
    if (!db_query(db, sql_causes_newest_letters, DB_VALUES(db_array(ids)), &rows, err))
        return false;
    while (rows_next(rows))
        *letters++ = rows_id(rows);
    return true;
}

static bool narrow_counters(Db *db, const Query *query, const Scope *scope, Arena *arena,
                            Narrowing *narrowing, bool *can_count, Error *err)
{
    *can_count = false;
    for (size_t i = 0; i < query->term_count; i++) {
        const Term *term = &query->terms[i];
        if (term->kind != TERM_BROKER && term->kind != TERM_QUEUE && term->kind != TERM_STATE &&
            (term->kind != TERM_CAUSE || term->negated))
            return true;
    }
    if (!narrowing_of(db, query, scope, arena, narrowing, err))
        return false;
    *can_count = !narrowing->divides_causes;
    return true;
}

bool causes_count_letters(Db *db, const Query *query, const Scope *scope, bool *is_counted,
                          uint64_t *count, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Rows) rows = NULL;
    Narrowing narrowing;
    if (!narrow_counters(db, query, scope, arena, &narrowing, is_counted, err))
        return false;
    if (!*is_counted)
        return true;
    if (!db_query(db, sql_letters_count,
                  DB_VALUES(choices_value(arena, &narrowing.causes),
                            choices_value(arena, &narrowing.cause_origins),
                            choices_value(arena, &narrowing.states)),
                  &rows, err))
        return false;
    rows_next(rows);
    *count = (uint64_t)rows_int(rows);
    return true;
}

bool causes_rank(Db *db, const Query *query, const Scope *scope, CauseOrder order, size_t limit,
                 Arena *arena, bool *is_counted, CauseCounts *out, CauseSummary *summary,
                 Error *err)
{
    g_autoptr(Rows) rows = NULL;
    Narrowing narrowing;
    if (!narrow_counters(db, query, scope, arena, &narrowing, is_counted, err))
        return false;
    if (!*is_counted)
        return true;
    if (!db_query(db, sql_causes_rank,
                  DB_VALUES(choices_value(arena, &narrowing.causes),
                            choices_value(arena, &narrowing.cause_origins),
                            choices_value(arena, &narrowing.states), db_int((int64_t)limit),
                            db_int(order)),
                  &rows, err))
        return false;
    *out = (CauseCounts){ARENA_NEW(arena, CauseCount, rows_count(rows)), rows_count(rows)};
    for (CauseCount *count = out->items; rows_next(rows); count++) {
        *count = (CauseCount){.cause = rows_int(rows), .kind = COUNT_OF_CAUSE, .value = ""};
        count->open = (uint64_t)rows_int(rows);
        count->total = (uint64_t)rows_int(rows);
        summary->open_count = (uint64_t)rows_int(rows);
        summary->total_count = (uint64_t)rows_int(rows);
        summary->cause_count = (uint64_t)rows_int(rows);
        summary->open_cause_count = (uint64_t)rows_int(rows);
    }
    return true;
}

bool causes_count_past_letters(Db *db, int64_t now_us, uint64_t *count, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_letters_count_before, DB_VALUES(db_int(month_of(now_us))), &rows, err))
        return false;
    rows_next(rows);
    *count = (uint64_t)rows_int(rows);
    return true;
}

static Cause *read_open_cause(Rows *rows, Arena *arena, int64_t *id)
{
    Cause *cause = PROTO_NEW(arena, cause);
    *id = rows_int(rows);
    cause->id = cause_id_format(arena, *id);
    cause->open_count = (uint64_t)rows_int(rows);
    cause->origin = PROTO_NEW(arena, origin);
    cause->origin->broker = rows_text(rows, arena);
    cause->origin->queue = rows_text(rows, arena);
    cause->reason = (Reason)rows_int(rows);
    cause->type = rows_text(rows, arena);
    cause->code = rows_text(rows, arena);
    cause->pattern = rows_text(rows, arena);
    cause->muted = rows_bool(rows);
    return cause;
}

bool causes_visit_open(Db *db, CauseVisit *visit, void *context, Error *err)
{
    for (int64_t id = INT64_MIN;; id++) {
        g_autoptr(Arena) arena = arena_new();
        g_autoptr(Rows) rows = NULL;
        if (!db_query(db, sql_causes_open, DB_VALUES(db_int(id), db_int(VISITED_AT_ONCE)), &rows,
                      err))
            return false;
        while (rows_next(rows))
            visit(read_open_cause(rows, arena, &id), context);
        if (rows_count(rows) < VISITED_AT_ONCE || id == INT64_MAX)
            return true;
    }
}

bool causes_mark_idle(Db *db, bool *more, Error *err)
{
    g_autoptr(Rows) marked = NULL;
    if (!db_query(db, sql_causes_mark_idle, DB_VALUES(db_int(MARKED_AT_ONCE)), &marked, err))
        return false;
    *more |= rows_count(marked) == MARKED_AT_ONCE;
    return true;
}

bool cause_update(Db *db, const UpdateCauseRequest *request, const char *actor, Error *err)
{
    bool notes = request->cause_note_value_case != UPDATE_CAUSE_REQUEST__CAUSE_NOTE_VALUE__NOT_SET;
    bool mutes = request->muted_value_case != UPDATE_CAUSE_REQUEST__MUTED_VALUE__NOT_SET;
    const char *previous = request->previous_note_value_case ? request->previous_note : NULL;
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Rows) changed = NULL;
    int64_t id = 0;
    if (!cause_id_parse(request->id, &id, err) || !db_begin(db, err) ||
        !db_query(db, sql_cause_update,
                  DB_VALUES(db_int(id), db_text(notes ? request->cause_note : NULL),
                            db_if(mutes, db_bool(request->muted)), db_text(previous)),
                  &changed, err))
        return false;
    if (rows_count(changed) == 0 && previous)
        return error_set(err, ERROR_CONFLICT,
                         "somebody has changed the note on cause %s meanwhile: read it first",
                         cause_id_format(arena, id));
    if (rows_count(changed) == 0)
        return cause_refuse_unknown(id, err);

    Numbers cause = {&id, 1};
    AuditEntry entry = AUDIT_ENTRY__INIT;
    entry.actor = actor;
    entry.note = request->note;
    entry.cause_id = cause_id_format(arena, id);
    entry.action = request->muted ? "mute" : "unmute";
    if (mutes && !audit_write(db, id_new(clock_now_us()), &entry, cause, err))
        return false;
    entry.action = "note";
    entry.detail = notes ? request->cause_note : "";
    return (!notes || audit_write(db, id_new(clock_now_us()), &entry, cause, err)) &&
           db_commit(db, err);
}
