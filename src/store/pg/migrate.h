/* store/pg/migrate.h: bringing the schema up to this binary's version. */
#pragma once
#include "base/arena.h"
#include "store/store.h"

/* The version that this binary needs. */
int schema_version_wanted(void);
/* 0 for an empty database. */
MUST_USE bool schema_version(Db *db, int *version, Error *err);
/* What to do so that this role may create tables, as migrations and each new month need. NULL when
 * it may. */
MUST_USE bool schema_missing_grant(Db *db, Arena *arena, const char **remedy, Error *err);

/* Applies what is missing in one transaction; replicas that race take turns. Refuses a schema
 * newer than this binary, and a server or role that dlo cannot use, with ERROR_CONFLICT. */
MUST_USE bool schema_migrate(Db *db, int *from, Error *err);
