/* store/pg/statement.c: sending statements and reading their rows. */
#include "base/failpoint.h"
#include "store/pg/kept_plans.h"
#include "store/pg/wire.h"

#include <string.h>

enum {
    PARAMETERS_MAX = 48,
    /* Up to this many rows are inserted sooner than a COPY is set up. */
    FEW_ROWS = 6,
    BINARY_FORMAT = 1
};

struct Rows {
    PGresult *result;
    int row;
    int column;
};

/* For the one statement that follows it outside a transaction. Stale statistics can make PostgreSQL
 * spend a third of a second compiling what then takes a millisecond. */
static bool switch_off_jit(Db *db, Error *err)
{
    db->deferred++;
    return connection_check_sent(
        db,
        PQenterPipelineMode(db->pg) == 1 &&
            PQsendQueryParams(db->pg, sql_statement_settings, 0, NULL, NULL, NULL, NULL, 0) == 1,
        err);
}

static bool send_statement(Db *db, const char *sql, DbValues values, bool defer, Error *err)
{
    Oid types[PARAMETERS_MAX] = {0};
    const char *contents[PARAMETERS_MAX] = {0};
    int sizes[PARAMETERS_MAX] = {0};
    int formats[PARAMETERS_MAX] = {0};
    size_t size = 0;
    g_assert(values.count <= PARAMETERS_MAX);
    for (size_t i = 0; i < values.count; i++) {
        Bytes bytes = db_value_bytes(&values.items[i]);
        types[i] = values.items[i].type;
        contents[i] = values.items[i].is_null ? NULL : (const char *)bytes.data;
        sizes[i] = (int)bytes.len;
        formats[i] = BINARY_FORMAT;
        size += bytes.len;
    }
    db->largest_message = MAX(db->largest_message, size);
    int count = (int)values.count;
    const char *name = NULL;
    if (FAILPOINT("store.statement", ERROR_INTERNAL, err) || !connection_is_open(db, err) ||
        !kept_plan_name(db, sql, types, count, &name, err))
        return false;
    if (!defer && PQtransactionStatus(db->pg) == PQTRANS_IDLE && !switch_off_jit(db, err))
        return false;
    if (defer && PQenterPipelineMode(db->pg) != 1)
        return connection_check_sent(db, 0, err);
    int sent =
        name
            ? PQsendQueryPrepared(db->pg, name, count, contents, sizes, formats, BINARY_FORMAT)
            : PQsendQueryParams(db->pg, sql, count, types, contents, sizes, formats, BINARY_FORMAT);
    return connection_check_sent(db, sent, err);
}

static Rows *rows_new(Db *db, PGresult *result)
{
    size_t row_size = PQresultMemorySize(result) / (size_t)MAX(PQntuples(result), 1);
    db->largest_message = MAX(db->largest_message, row_size);
    Rows *rows = g_new(Rows, 1);
    *rows = (Rows){.result = result, .row = -1};
    return rows;
}

bool db_defer(Db *db, const char *sql, DbValues values, Error *err)
{
    if (!send_statement(db, sql, values, true, err))
        return false;
    db->deferred++;
    return true;
}

/* Its slot, or else a free one. */
static DeferredQuery *deferred_query(Db *db, const char *sql)
{
    DeferredQuery *free_slot = NULL;
    for (DeferredQuery *query = db->queries; query < db->queries + DEFERRED_QUERIES_MAX; query++) {
        if (query->sql == sql)
            return query;
        free_slot = query->sql ? free_slot : query;
    }
    g_assert(free_slot);
    return free_slot;
}

bool db_defer_query(Db *db, const char *sql, DbValues values, Error *err)
{
    if (!db_defer(db, sql, values, err))
        return false;
    DeferredQuery *query = deferred_query(db, sql);
    PQclear(query->result);
    *query = (DeferredQuery){.sql = sql, .place = db->deferred};
    return true;
}

bool db_deferred_rows(Db *db, const char *sql, Rows **out, Error *err)
{
    DeferredQuery *query = deferred_query(db, sql);
    if (!query->result && !connection_catch_up(db, err))
        return false;
    g_assert(query->result);
    *out = rows_new(db, query->result);
    *query = (DeferredQuery){0};
    return true;
}

bool db_send_deferred(Db *db, Error *err)
{
    return connection_check_sent(db, PQsendFlushRequest(db->pg) == 1 && PQflush(db->pg) >= 0, err);
}

bool db_query(Db *db, const char *sql, DbValues values, Rows **out, Error *err)
{
    PGresult *result = NULL;
    if (!send_statement(db, sql, values, false, err) || !connection_await(db, &result, err))
        return false;
    *out = rows_new(db, result);
    return true;
}

bool db_execute(Db *db, const char *sql, DbValues values, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    return db_query(db, sql, values, &rows, err);
}

bool db_execute_table(Db *db, const char *sql, const DbTable *table, Error *err)
{
    return table->row_count == 0 || db_execute(db, sql, db_table_values(table, DB_NO_VALUES), err);
}

bool db_defer_table(Db *db, const char *sql, const DbTable *table, Error *err)
{
    return table->row_count == 0 || db_defer(db, sql, db_table_values(table, DB_NO_VALUES), err);
}

bool db_script(Db *db, const char *sql, Error *err)
{
    return connection_catch_up(db, err) &&
           connection_await_success(db, PQsendQuery(db->pg, sql), err);
}

bool db_copy(Db *db, const char *sql, const GByteArray *rows, Error *err)
{
    static const char header[] = "PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0";
    if (rows->len == 0)
        return true;
    if (!db_script(db, sql, err))
        return false;
    /* libpq keeps what the socket will not take yet, and the wait sends it. */
    bool sent = PQputCopyData(db->pg, header, sizeof header - 1) == 1 &&
                PQputCopyData(db->pg, (const char *)rows->data, (int)rows->len) == 1 &&
                PQputCopyData(db->pg, "\377\377", 2) == 1 && PQputCopyEnd(db->pg, NULL) >= 0;
    return connection_await_success(db, sent, err);
}

void rows_free(Rows *rows)
{
    if (rows)
        PQclear(rows->result);
    g_free(rows);
}

size_t rows_count(const Rows *rows)
{
    if (PQresultStatus(rows->result) == PGRES_TUPLES_OK)
        return (size_t)PQntuples(rows->result);
    return g_ascii_strtoull(PQcmdTuples(rows->result), NULL, 10);
}

bool rows_next(Rows *rows)
{
    rows->column = 0;
    return ++rows->row < PQntuples(rows->result);
}

Bytes rows_bytes(Rows *rows)
{
    int column = rows->column++;
    g_assert(rows->row >= 0 && rows->row < PQntuples(rows->result) &&
             column < PQnfields(rows->result));
    return bytes_of(PQgetvalue(rows->result, rows->row, column),
                    (size_t)PQgetlength(rows->result, rows->row, column));
}

static int64_t number_of(Bytes bytes)
{
    g_assert(bytes.len <= sizeof(int64_t));
    uint64_t number = bytes.len > 0 && bytes.data[0] >= 0x80 ? UINT64_MAX : 0;
    for (size_t i = 0; i < bytes.len; i++)
        number = number << 8 | bytes.data[i];
    return (int64_t)number;
}

static Id id_of_bytes(Bytes bytes)
{
    Id id = {0};
    g_assert(bytes.len == 0 || bytes.len == sizeof id.bytes);
    memcpy(id.bytes, bytes.data, bytes.len);
    return id;
}

int64_t rows_int(Rows *rows)
{
    return number_of(rows_bytes(rows));
}

bool rows_bool(Rows *rows)
{
    return rows_int(rows) != 0;
}

double rows_real(Rows *rows)
{
    int64_t bits = rows_int(rows);
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

int64_t rows_time(Rows *rows)
{
    Bytes bytes = rows_bytes(rows);
    return bytes.len > 0 ? number_of(bytes) + POSTGRES_EPOCH_US : 0;
}

Timestamp *rows_timestamp(Rows *rows, Arena *arena)
{
    int64_t time_us = rows_time(rows);
    return time_us != 0 ? timestamp_new(arena, time_us) : NULL;
}

Id rows_id(Rows *rows)
{
    return id_of_bytes(rows_bytes(rows));
}

const char *rows_text(Rows *rows, Arena *arena)
{
    return (const char *)bytes_copy(arena, rows_bytes(rows)).data;
}

/* An empty array has no dimension, and so no count. */
static Bytes read_array(Rows *rows, size_t *count)
{
    Bytes array = rows_bytes(rows);
    *count = (size_t)number_of(bytes_slice(array, 12, 16));
    return bytes_slice(array, ARRAY_HEADER_BYTES, array.len);
}

static Bytes next_item(Bytes *items)
{
    int64_t size = number_of(bytes_slice(*items, 0, 4));
    size_t end = 4 + (size_t)MAX(size, 0);
    Bytes item = bytes_slice(*items, 4, end);
    *items = bytes_slice(*items, end, items->len);
    return item;
}

Id *rows_ids(Rows *rows, Arena *arena, size_t *count)
{
    Bytes items = read_array(rows, count);
    Id *ids = ARENA_NEW(arena, Id, *count);
    for (size_t i = 0; i < *count; i++)
        ids[i] = id_of_bytes(next_item(&items));
    return ids;
}

int64_t *rows_ints(Rows *rows, Arena *arena, size_t *count)
{
    Bytes items = read_array(rows, count);
    int64_t *numbers = ARENA_NEW(arena, int64_t, *count);
    for (size_t i = 0; i < *count; i++)
        numbers[i] = number_of(next_item(&items));
    return numbers;
}

/* Its fields have no types: PostgreSQL takes them from the columns, as it does for COPY. */
static DbValues next_copy_row(Bytes *rows, Arena *arena)
{
    size_t count = (size_t)number_of(bytes_slice(*rows, 0, 2));
    DbValue *fields = ARENA_NEW(arena, DbValue, count);
    *rows = bytes_slice(*rows, 2, rows->len);
    for (size_t i = 0; i < count; i++) {
        fields[i].is_null = number_of(bytes_slice(*rows, 0, 4)) < 0;
        fields[i].borrowed = next_item(rows);
    }
    return (DbValues){fields, count};
}

bool db_copy_or_defer(Db *db, const char *copy_sql, const char *insert_sql, const GByteArray *rows,
                      Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    DbValues few[FEW_ROWS];
    size_t count = 0;
    Bytes rest = bytes_of(rows->data, rows->len);
    while (rest.len > 0 && count < FEW_ROWS)
        few[count++] = next_copy_row(&rest, arena);
    if (rest.len > 0)
        return db_copy(db, copy_sql, rows, err);
    for (size_t i = 0; i < count; i++)
        if (!db_defer(db, insert_sql, few[i], err))
            return false;
    return true;
}
