/* store/pg/statement.h: running SQL. Only for files in store/.
 * NAME.sql anywhere under sql/ is `sql_NAME`. Values are always bound, and travel in binary both
 * ways. */
#pragma once
#include "base/bytes.h"
#include "base/clock.h"
#include "base/id.h"
#include "base/lists.h"
#include "embedded/sql.h"
#include "store/store.h"

/* A parameter, which carries its type. */
typedef struct {
    unsigned type;
    bool is_null;
    Bytes borrowed;
    uint8_t own[16];
    size_t own_size;
} DbValue;

DbValue db_bool(bool value);
DbValue db_int(int64_t value); /* int8 */
DbValue db_real(double value); /* float8 */
DbValue db_time(int64_t time_us);
DbValue db_id(Id id);              /* No id is NULL. */
DbValue db_bound(Id id);           /* For ranges: no id is the least one. */
DbValue db_text(const char *text); /* UTF-8, or NULL. */
DbValue db_bytes(Bytes bytes);
/* `value`, or a NULL of its type: db_if(until > 0, db_time(until)). */
DbValue db_if(bool present, DbValue value);

/* An array of the type of `example`: db_array_new(arena, db_int(0)). */
typedef struct DbArray DbArray;
DbArray *db_array_new(Arena *arena, DbValue example);
void db_array_add(DbArray *array, DbValue item);
DbValue db_array(const DbArray *array);
DbValue db_ids(Arena *arena, const Id *ids, size_t count);
DbValue db_ints(Arena *arena, const int64_t *numbers, size_t count);
DbValue db_numbers(Arena *arena, const Numbers *numbers); /* NULL stays NULL. */
DbValue db_int4s(Arena *arena, const int64_t *numbers, size_t count);

typedef struct {
    const DbValue *items;
    size_t count;
} DbValues;
#define DB_VALUES(...)                                                                             \
    ((DbValues){(const DbValue[]){__VA_ARGS__},                                                    \
                sizeof((const DbValue[]){__VA_ARGS__}) / sizeof(DbValue)})
#define DB_NO_VALUES ((DbValues){0})

/* For `id = ANY((SELECT $1::uuid[])::uuid[]) AND id BETWEEN $2 AND $3`. The bounds choose the
 * partitions, and the subquery keeps the planner from weighing each id, which takes longer than
 * finding it. */
DbValues db_id_set(Arena *arena, const Id *ids, size_t count);

/* Rows gathered for unnest($1, $2, ...): an array for each column. Begin with {.arena = arena}. */
typedef struct {
    Arena *arena;
    DbArray *columns[12];
    size_t column_count;
    size_t row_count;
} DbTable;
void db_table_add(DbTable *table, DbValues row);
/* Its columns, then `more`. It needs at least one row. */
DbValues db_table_values(const DbTable *table, DbValues more);

/* A result, and a cursor that starts before its first row. */
typedef struct Rows Rows;
void rows_free(Rows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rows, rows_free)

/* Trouble that passes (a lost connection, a deadlock, a full disk) is ERROR_UNAVAILABLE, and a
 * unique violation ERROR_CONFLICT. Outside a transaction a statement commits by itself. */
MUST_USE bool db_query(Db *db, const char *sql, DbValues values, Rows **out, Error *err);
MUST_USE bool db_execute(Db *db, const char *sql, DbValues values, Error *err);
/* A statement that commits by itself may not reach a standby. This is for a change that is acted
 * on or acknowledged: outside a transaction it gets one, which is committed if there are rows. */
MUST_USE bool db_query_durably(Db *db, const char *sql, DbValues values, Rows **out, Error *err);
/* Does nothing when the table has no rows. */
MUST_USE bool db_execute_table(Db *db, const char *sql, const DbTable *table, Error *err);
/* Inside a transaction: sent with the next statement that is waited for, which saves a round trip.
 * If it fails, that statement or the commit fails with its error. */
MUST_USE bool db_defer(Db *db, const char *sql, DbValues values, Error *err);
MUST_USE bool db_defer_table(Db *db, const char *sql, const DbTable *table, Error *err);
/* The same for a query, whose rows are asked for later in the transaction, by the same `sql`. */
MUST_USE bool db_defer_query(Db *db, const char *sql, DbValues values, Error *err);
MUST_USE bool db_deferred_rows(Db *db, const char *sql, Rows **out, Error *err);
/* Has PostgreSQL begin on what was deferred, without waiting for it. */
MUST_USE bool db_send_deferred(Db *db, Error *err);
/* Several statements without parameters. */
MUST_USE bool db_script(Db *db, const char *sql, Error *err);

/* The rows returned or, when the statement returns none, changed. */
size_t rows_count(const Rows *rows);
bool rows_next(Rows *rows);
/* Each reads the current row's next column. NULL reads as zero, no id, "" or an empty array. */
bool rows_bool(Rows *rows);
int64_t rows_int(Rows *rows); /* int2, int4 or int8: cast a sum, which is numeric. */
double rows_real(Rows *rows);
int64_t rows_time(Rows *rows);
Timestamp *rows_timestamp(Rows *rows, Arena *arena); /* NULL stays NULL. */
Id rows_id(Rows *rows);
const char *rows_text(Rows *rows, Arena *arena);
Bytes rows_bytes(Rows *rows); /* Points into the result. */
Id *rows_ids(Rows *rows, Arena *arena, size_t *count);
int64_t *rows_ints(Rows *rows, Arena *arena, size_t *count);

/* Rows for COPY ... FROM STDIN (FORMAT binary), where each value needs its column's exact type. */
DbValue db_int2(int value);
DbValue db_int4(int32_t value);
void db_copy_add(GByteArray *rows, DbValues row);
/* Does nothing when there are no rows. */
MUST_USE bool db_copy(Db *db, const char *sql, const GByteArray *rows, Error *err);
/* The same, except that a few rows are deferred instead, each as the values of `insert_sql`. */
MUST_USE bool db_copy_or_defer(Db *db, const char *copy_sql, const char *insert_sql,
                               const GByteArray *rows, Error *err);
