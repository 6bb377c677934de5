/* store/archive/catalog.c: the table archive_month. */
#include "store/archive/catalog.h"

#include "base/clock.h"
#include "base/failpoint.h"
#include "protobuf/proto.h"
#include "store/archive/runs.h"
#include "store/audit.h"
#include "store/letters/months.h"
#include "store/pg/statement.h"

bool catalog_months(Db *db, Arena *arena, CatalogMonths *out, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_archive_months_list, DB_NO_VALUES, &rows, err))
        return false;
    *out = (CatalogMonths){ARENA_NEW(arena, CatalogMonth, rows_count(rows)), rows_count(rows)};
    for (CatalogMonth *item = out->items; rows_next(rows); item++) {
        item->month = (int)rows_int(rows);
        item->has_manifest = rows_int(rows) > 0;
        item->unsettled = rows_bool(rows);
        item->restored_at_us = rows_time(rows);
    }
    return true;
}

bool catalog_get(Db *db, int month, Arena *arena, ArchiveManifest **out, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_archive_month_get, DB_VALUES(db_int(month)), &rows, err))
        return false;
    Bytes packed = rows_next(rows) ? rows_bytes(rows) : BYTES("");
    *out = proto_unpack_own(arena, &archive_manifest__descriptor, packed);
    if (!*out)
        return error_set(err, ERROR_CORRUPT, "the store's copy of the manifest of %s is damaged",
                         month_format(arena, month));
    (*out)->month = month_format(arena, month);
    return true;
}

static bool save(Db *db, int month, const ArchiveManifest *manifest, bool adopted, bool *saved,
                 Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_archive_month_save,
                  DB_VALUES(db_int(month), db_int(manifest->generation),
                            db_bytes(proto_pack(arena, manifest)), db_bool(manifest->n_files > 0),
                            db_bool(adopted)),
                  &rows, err))
        return false;
    *saved = rows_count(rows) > 0;
    return true;
}

bool catalog_adopt(Db *db, int month, const ArchiveManifest *manifest, Error *err)
{
    bool saved = false;
    return month_ensure(db, month, err) && save(db, month, manifest, true, &saved, err);
}

bool catalog_commit(Db *db, Id lease, int month, const ArchiveManifest *manifest,
                    const AuditEntry *audit, Error *err)
{
    bool saved = false;
    if (!lease_begin(db, lease, err) || !save(db, month, manifest, false, &saved, err))
        return false;
    if (!saved)
        return error_set(err, ERROR_CONFLICT, "another store is writing to this archive");
    return (!audit || audit_write(db, id_new(clock_now_us()), audit, (Numbers){0}, err)) &&
           WITH_FAILPOINTS("archive.record", db_commit(db, err), err);
}

bool catalog_settle(Db *db, Id lease, int month, Error *err)
{
    return lease_begin(db, lease, err) &&
           db_execute(db, sql_archive_month_settle, DB_VALUES(db_int(month)), err) &&
           db_commit(db, err);
}
