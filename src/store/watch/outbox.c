/* store/watch/outbox.c: the tables `outbox` and `compensation`. */
#include "store/watch/outbox.h"

#include "base/proto.h"
#include "store/watch/names.h"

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
    return out->notice || error_set(err, ERROR_CORRUPT, "a notice in the outbox is damaged");
}

bool outbox_delay(Db *db, int64_t id, int64_t delay_us, Error *err)
{
    return db_execute(db, sql_outbox_delay, DB_VALUES(db_int(id), db_int(delay_us)), err);
}

bool outbox_remove(Db *db, int64_t id, Error *err)
{
    return db_execute(db, sql_outbox_remove, DB_VALUES(db_int(id)), err);
}

bool compensations_add(Db *db, const char *rule, const Id *letters, size_t count, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    return db_execute(db, sql_compensations_add,
                      DB_VALUES(db_text(rule), db_ids(arena, letters, count)), err);
}

bool compensation_take(Db *db, TextList rules, int64_t lease_us, Arena *arena, OutboxLetter *out,
                       Error *err)
{
    g_autoptr(Rows) rows = NULL;
    *out = (OutboxLetter){0};
    if (!db_query(db, sql_compensation_take, DB_VALUES(db_names(arena, rules), db_int(lease_us)),
                  &rows, err))
        return false;
    if (rows_next(rows)) {
        out->letter = rows_id(rows);
        out->rule = rows_text(rows, arena);
        out->attempt = (unsigned)rows_int(rows);
        out->is_last_attempt = rows_bool(rows);
    }
    return true;
}

bool compensation_delay(Db *db, Id letter, int64_t delay_us, Error *err)
{
    return db_execute(db, sql_compensation_delay, DB_VALUES(db_id(letter), db_int(delay_us)), err);
}

bool compensation_end(Db *db, Id letter, Error *err)
{
    return db_execute(db, sql_compensation_end, DB_VALUES(db_id(letter)), err);
}
