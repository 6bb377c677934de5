/* store/watch/alerts.c: the tables `event`, `alert_subject`, `outbox` and those of rates. */
#include "store/watch/alerts.h"

#include "protobuf/proto.h"
#include "store/watch/names.h"

enum {
    SUBJECTS_DUE_MAX = 10000,
    SWEEP_CHUNK = 20000,
};

bool alerts_begin(Db *db, AlertRound round, bool *is_ours, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_begin(db, err) ||
        !db_query(db, sql_alerts_lock, DB_VALUES(db_int4((int32_t)round)), &rows, err))
        return false;
    *is_ours = rows_next(rows) && rows_bool(rows);
    return true;
}

bool events_take(Db *db, size_t limit, Arena *arena, Event **out, size_t *count, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_events_take, DB_VALUES(db_int((int64_t)limit)), &rows, err))
        return false;
    *count = rows_count(rows);
    *out = ARENA_NEW(arena, Event, *count);
    for (Event *event = *out; rows_next(rows); event++) {
        event->kind = rows_text(rows, arena);
        event->subject = rows_text(rows, arena);
    }
    return true;
}

bool subjects_add(Db *db, const AlertConfig *alert, TextList subjects, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    return subjects.count == 0 ||
           db_execute(db, sql_subjects_add,
                      DB_VALUES(db_text(alert->name), db_names(arena, subjects)), err);
}

bool subjects_due(Db *db, const AlertConfig *alert, size_t recent_max, Arena *arena,
                  TextList *subjects, size_t *recent, size_t *waiting, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_subjects_due,
                  DB_VALUES(db_text(alert->name), db_int(alert->wait_us), db_int(alert->repeat_us),
                            db_int((int64_t)recent_max), db_int(SUBJECTS_DUE_MAX)),
                  &rows, err))
        return false;
    *subjects = (TextList){ARENA_NEW(arena, const char *, rows_count(rows)), 0};
    while (rows_next(rows)) {
        subjects->items[subjects->count++] = rows_text(rows, arena);
        *recent = (size_t)rows_int(rows);
        *waiting = (size_t)rows_int(rows) - rows_count(rows);
    }
    return true;
}

bool subjects_settle(Db *db, const AlertConfig *alert, TextList subjects, bool told, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    return subjects.count == 0 ||
           db_execute(db, sql_subjects_settle,
                      DB_VALUES(db_text(alert->name), db_names(arena, subjects), db_bool(told)),
                      err);
}

bool condition_get(Db *db, const AlertConfig *alert, const char *subject, Condition *out,
                   Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_condition_get, DB_VALUES(db_text(alert->name), db_text(subject)), &rows,
                  err))
        return false;
    rows_next(rows);
    out->now_us = rows_time(rows);
    out->changed_at_us = rows_time(rows);
    out->told_at_us = rows_time(rows);
    return true;
}

static DbValue time_if_set(int64_t time_us)
{
    return db_if(time_us != 0, db_time(time_us));
}

bool conditions_unsettled(Db *db, const AlertConfig *alert, const char *prefix, Arena *arena,
                          TextList *out, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_conditions_unsettled, DB_VALUES(db_text(alert->name), db_text(prefix)),
                  &rows, err))
        return false;
    *out = (TextList){0};
    while (rows_next(rows))
        ARENA_APPEND(arena, out->items, out->count, rows_text(rows, arena));
    return true;
}

bool condition_set(Db *db, const AlertConfig *alert, const char *subject,
                   const Condition *condition, Error *err)
{
    return db_execute(db, sql_condition_set,
                      DB_VALUES(db_text(alert->name), db_text(subject),
                                time_if_set(condition->changed_at_us),
                                time_if_set(condition->told_at_us)),
                      err);
}

bool rates_fold(Db *db, Error *err)
{
    return db_execute(db, sql_rates_fold, DB_NO_VALUES, err);
}

bool rate_get(Db *db, const AlertConfig *alert, size_t limit, uint64_t *letters, int64_t *causes,
              size_t *count, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_rate_get, DB_VALUES(db_text(alert->name), db_int((int64_t)limit)), &rows,
                  err))
        return false;
    *letters = 0;
    *count = 0;
    for (size_t i = 0; rows_next(rows); i++) {
        causes[i] = rows_int(rows);
        *letters = (uint64_t)rows_int(rows);
        *count = (size_t)rows_int(rows);
    }
    return true;
}

bool watch_sweep(Db *db, TextList rules, TextList alerts, int64_t *notices_given_up, bool *more,
                 Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_watch_sweep,
                  DB_VALUES(db_names(arena, rules), db_names(arena, alerts), db_int(SWEEP_CHUNK)),
                  &rows, err))
        return false;
    rows_next(rows);
    *notices_given_up = rows_int(rows);
    *more = rows_int(rows) == SWEEP_CHUNK;
    return true;
}

bool outbox_add(Db *db, TextList notifiers, const Notice *notice, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    return db_execute(db, sql_outbox_add,
                      DB_VALUES(db_names(arena, notifiers), db_text(notice->alert),
                                db_bytes(proto_pack(arena, notice))),
                      err);
}

bool outbox_take(Db *db, TextList notifiers, int64_t lease_us, Arena *arena, OutboxNotice *out,
                 Error *err)
{
    g_autoptr(Rows) rows = NULL;
    *out = (OutboxNotice){0};
    if (!db_query(db, sql_outbox_take, DB_VALUES(db_names(arena, notifiers), db_int(lease_us)),
                  &rows, err))
        return false;
    if (!rows_next(rows))
        return true;
    out->id = rows_int(rows);
    out->notifier = rows_text(rows, arena);
    out->attempt = (unsigned)rows_int(rows);
    out->notice = proto_unpack_own(arena, &notice__descriptor, rows_bytes(rows));
    out->recipient = rows_text(rows, arena);
    g_auto(GStrv) behind = g_strsplit(rows_text(rows, arena), "\n", -1);
    for (char **each = behind; *each; each++)
        ARENA_APPEND(arena, out->behind.items, out->behind.count, arena_strdup(arena, *each));
    return out->notice || error_set(err, ERROR_CORRUPT, "a notice in the outbox is damaged");
}

bool outbox_delay(Db *db, int64_t id, int64_t delay_us, Error *err)
{
    return db_execute(db, sql_outbox_delay, DB_VALUES(db_int(id), db_int(delay_us)), err);
}

bool outbox_split(Db *db, int64_t id, TextList recipients, int64_t delay_us, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    return db_execute(db, sql_outbox_split,
                      DB_VALUES(db_int(id), db_names(arena, recipients), db_int(delay_us)), err);
}

bool outbox_remove(Db *db, int64_t id, Error *err)
{
    return db_execute(db, sql_outbox_remove, DB_VALUES(db_int(id)), err);
}
