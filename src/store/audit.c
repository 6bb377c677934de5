/* store/audit.c: the table audit. */
#include "store/audit.h"

#include "base/clock.h"
#include "protobuf/proto.h"
#include "store/pg/statement.h"

/* A console that polls leaves one entry in this long. */
#define READ_SPAN_US (15 * MINUTE_US)

bool audit_write(Db *db, Id id, const AuditEntry *entry, Numbers causes, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    return db_execute(
        db, sql_audit_write,
        DB_VALUES(db_id(id), db_text(entry->actor), db_text(entry->action), db_text(entry->query),
                  db_text(entry->note), db_int((int64_t)entry->count), db_text(entry->job_id),
                  db_text(entry->cause_id), db_text(entry->detail), db_numbers(arena, &causes)),
        err);
}

bool audit_write_read(Db *db, const AuditedRead *read, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    const AuditEntry *entry = &read->entry;
    int64_t now_us = clock_now_us();
    Id since = read->stands_alone ? id_ceiling() : id_floor(now_us - READ_SPAN_US);
    return db_execute(
        db, sql_audit_write_read,
        DB_VALUES(db_id(id_new(now_us)), db_text(entry->actor), db_text(entry->action),
                  db_text(entry->query), db_text(entry->detail), db_int((int64_t)entry->count),
                  db_numbers(arena, &read->causes), db_int(read->answer), db_id(since)),
        err);
}

static AuditEntry *read_entry(Rows *rows, Arena *arena)
{
    AuditEntry *entry = PROTO_NEW(arena, audit_entry);
    Id id = rows_id(rows);
    entry->id = id_format(arena, id);
    entry->time = timestamp_new(arena, id_time_us(id));
    entry->actor = rows_text(rows, arena);
    entry->action = rows_text(rows, arena);
    entry->query = rows_text(rows, arena);
    entry->note = rows_text(rows, arena);
    entry->count = (uint64_t)rows_int(rows);
    entry->job_id = rows_text(rows, arena);
    entry->cause_id = rows_text(rows, arena);
    entry->detail = rows_text(rows, arena);
    entry->undoable = rows_bool(rows);
    return entry;
}

bool audit_list(Db *db, const ListAuditEntriesRequest *filter, const Numbers *origins, Id before,
                size_t limit, Arena *arena, AuditEntry ***entries, size_t *count, Error *err)
{
    Id since = filter->since ? id_floor(timestamp_to_us(filter->since)) : (Id){0};
    Id until = filter->until ? id_floor(timestamp_to_us(filter->until)) : id_ceiling();
    if (id_is_set(before) && id_compare(before, until) < 0)
        until = before;
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_audit_list,
                  DB_VALUES(db_bound(since), db_bound(until), db_text(filter->actor),
                            db_text(filter->action), db_int((int64_t)limit),
                            db_bool(filter->only_changes), db_numbers(arena, origins)),
                  &rows, err))
        return false;
    *entries = ARENA_NEW(arena, AuditEntry *, rows_count(rows));
    for (*count = 0; rows_next(rows); ++*count)
        (*entries)[*count] = read_entry(rows, arena);
    return true;
}

bool audit_get(Db *db, Id id, const Numbers *origins, Arena *arena, AuditEntry **out, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_audit_get, DB_VALUES(db_id(id), db_numbers(arena, origins)), &rows, err))
        return false;
    *out = rows_next(rows) ? read_entry(rows, arena) : NULL;
    return true;
}

bool audit_actions(Db *db, const Numbers *origins, Arena *arena, TextList *out, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_audit_actions, DB_VALUES(db_numbers(arena, origins)), &rows, err))
        return false;
    *out = (TextList){ARENA_NEW(arena, const char *, rows_count(rows)), 0};
    while (rows_next(rows))
        out->items[out->count++] = rows_text(rows, arena);
    return true;
}
