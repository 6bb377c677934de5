/* store/pg/kept_plans.h: statements that are parsed and planned once for each connection.
 *
 * Planning is half of what a small batch costs PostgreSQL. A statement whose file is named
 * NAME.kept.sql is prepared by name, unless a pooler may hand it to another backend. It is still
 * `sql_NAME`, and a misspelt suffix does not compile. Give the suffix only to those whose plan
 * suits any values: a kept plan prunes no partition by `= ANY($1)`. */
#pragma once
#include "store/pg/connection.h"

/* The name under which `sql` is now prepared, or NULL when it is to be sent whole. */
MUST_USE bool kept_plan_name(Db *db, const char *sql, const Oid *types, int count,
                             const char **name, Error *err);
