/* store/watch/outbox.c: the table `outbox`. */
#include "store/watch/outbox.h"

#include "protobuf/proto.h"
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
