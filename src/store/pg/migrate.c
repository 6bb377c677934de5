/* store/pg/migrate.c: the files of migrations/ in order, each applied once. */
#include "store/pg/migrate.h"

#include "base/clock.h"
#include "embedded/migration.h"
#include "store/pg/health.h"
#include "store/pg/statement.h"

#include <string.h>

enum {
    OLDEST_POSTGRES = 14
};

static int version_of(const EmbeddedFile *migration)
{
    return (int)g_ascii_strtoull(migration->name, NULL, 10);
}

int schema_version_wanted(void)
{
    int version = 0;
    for (const EmbeddedFile *migration = migration_files; migration->name; migration++)
        version = version_of(migration);
    return version;
}

bool schema_version(Db *db, int *version, Error *err)
{
    g_autoptr(Rows) table = NULL;
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_schema_exists, DB_NO_VALUES, &table, err))
        return false;
    bool exists = rows_next(table) && rows_bool(table);
    if (exists && !db_query(db, sql_schema_version, DB_NO_VALUES, &rows, err))
        return false;
    *version = exists && rows_next(rows) ? (int)rows_int(rows) : 0;
    return true;
}

bool schema_missing_grant(Db *db, Arena *arena, const char **remedy, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_schema_missing_grant, DB_NO_VALUES, &rows, err))
        return false;
    *remedy = NULL;
    if (rows_next(rows)) {
        const char *statement = rows_text(rows, arena);
        *remedy = arena_printf(arena, "as the owner of the database %s, or a superuser, run: %s;",
                               rows_text(rows, arena), statement);
    }
    return true;
}

static bool check_may_create(Db *db, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    const char *remedy = NULL;
    return schema_missing_grant(db, arena, &remedy, err) &&
           (!remedy ||
            error_set(err, ERROR_CONFLICT, "dlo's role may not create tables; %s", remedy));
}

static bool check_server(Db *db, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    StoreFacts facts;
    if (!store_facts(db, arena, &facts, err))
        return false;
    if (facts.major_version < OLDEST_POSTGRES)
        return error_set(err, ERROR_CONFLICT, "dlo needs PostgreSQL %d or newer, and this is %s",
                         OLDEST_POSTGRES, facts.version);
    if (strcmp(facts.encoding, "UTF8") != 0 && strcmp(facts.encoding, "SQL_ASCII") != 0)
        return error_set(err, ERROR_CONFLICT,
                         "the database's encoding is %s, which cannot hold all text: create it "
                         "with ENCODING 'UTF8'",
                         facts.encoding);
    return true;
}

bool schema_migrate(Db *db, int *from, Error *err)
{
    db_set_timeout(db, HOUR_US);
    if (!check_server(db, err) || !db_begin(db, err) ||
        !db_execute(db, sql_schema_lock, DB_NO_VALUES, err) || !schema_version(db, from, err))
        return false;
    if (*from > schema_version_wanted())
        return error_set(err, ERROR_CONFLICT,
                         "the database has schema version %d, which is newer than this dlo's %d: "
                         "upgrade dlo",
                         *from, schema_version_wanted());
    if (*from < schema_version_wanted() && !check_may_create(db, err))
        return false;
    if (*from > 0 && *from < schema_version_wanted() && !db_script(db, sql_schema_lock_tables, err))
        return error_wrap(err, "waiting for the tables");
    for (const EmbeddedFile *migration = migration_files; migration->name; migration++) {
        int version = version_of(migration);
        if (version > *from &&
            (!db_script(db, migration->content, err) ||
             !db_execute(db, sql_schema_record, DB_VALUES(db_int(version)), err)))
            return error_wrap(err, "applying %s", migration->name);
    }
    if (*from < schema_version_wanted())
        return db_commit(db, err);
    db_rollback(db); /* A commit would hold up the start while a standby is away. */
    return true;
}
