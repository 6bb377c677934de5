/* store/pg/values.c: parameters, arrays and COPY rows in PostgreSQL's binary format. */
#include "store/pg/wire.h"

#include <string.h>

enum {
    OID_BOOL = 16,
    OID_BYTEA = 17,
    OID_INT8 = 20,
    OID_INT2 = 21,
    OID_INT4 = 23,
    OID_TEXT = 25,
    OID_FLOAT8 = 701,
    OID_TIMESTAMPTZ = 1184,
    OID_UUID = 2950,
};

static unsigned array_type_of(unsigned type)
{
    static const unsigned pairs[][2] = {
        {OID_BOOL, 1000},   {OID_BYTEA, 1001},       {OID_INT2, 1005},
        {OID_INT4, 1007},   {OID_TEXT, 1009},        {OID_INT8, 1016},
        {OID_FLOAT8, 1022}, {OID_TIMESTAMPTZ, 1185}, {OID_UUID, 2951}};
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        if (pairs[i][0] == type)
            return pairs[i][1];
    g_assert_not_reached();
}

static void put_number(uint8_t *to, int64_t number, size_t size)
{
    uint64_t wide = GUINT64_TO_BE((uint64_t)number);
    memcpy(to, (uint8_t *)&wide + sizeof wide - size, size);
}

static DbValue number_value(unsigned type, int64_t number, size_t size)
{
    DbValue value = {.type = type, .own_size = size};
    put_number(value.own, number, size);
    return value;
}

DbValue db_bool(bool value)
{
    return number_value(OID_BOOL, value, 1);
}

DbValue db_int2(int value)
{
    return number_value(OID_INT2, value, 2);
}

DbValue db_int4(int32_t value)
{
    return number_value(OID_INT4, value, 4);
}

DbValue db_int(int64_t value)
{
    return number_value(OID_INT8, value, 8);
}

DbValue db_real(double value)
{
    int64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return number_value(OID_FLOAT8, bits, 8);
}

DbValue db_time(int64_t time_us)
{
    return number_value(OID_TIMESTAMPTZ, time_us - POSTGRES_EPOCH_US, 8);
}

DbValue db_id(Id id)
{
    DbValue value = {.type = OID_UUID, .is_null = !id_is_set(id), .own_size = sizeof id.bytes};
    memcpy(value.own, id.bytes, sizeof id.bytes);
    return value;
}

DbValue db_bound(Id id)
{
    DbValue value = db_id(id);
    value.is_null = false;
    return value;
}

DbValue db_text(const char *text)
{
    return (DbValue){
        .type = OID_TEXT, .is_null = !text, .borrowed = bytes_of_string(text ? text : "")};
}

DbValue db_bytes(Bytes bytes)
{
    return (DbValue){.type = OID_BYTEA, .borrowed = bytes};
}

DbValue db_if(bool present, DbValue value)
{
    value.is_null |= !present;
    return value;
}

Bytes db_value_bytes(const DbValue *value)
{
    return value->borrowed.len > 0 ? value->borrowed : bytes_of(value->own, value->own_size);
}

static size_t field_size(const DbValue *value)
{
    return 4 + (value->is_null ? 0 : db_value_bytes(value).len);
}

/* Array items and COPY fields look alike: a length, or -1 for NULL, then the bytes. */
static void put_field(uint8_t *to, const DbValue *value)
{
    Bytes bytes = db_value_bytes(value);
    put_number(to, value->is_null ? -1 : (int64_t)bytes.len, 4);
    memcpy(to + 4, bytes.data, field_size(value) - 4);
}

struct DbArray {
    Arena *arena;
    unsigned item_type;
    int64_t count;
    Bytes bytes;
    size_t capacity;
};

DbArray *db_array_new(Arena *arena, DbValue example)
{
    DbArray *array = ARENA_NEW(arena, DbArray, 1);
    *array = (DbArray){.arena = arena, .item_type = example.type, .capacity = 256};
    array->bytes = bytes_of(arena_alloc(arena, array->capacity, 1), ARRAY_HEADER_BYTES);
    /* One dimension, no flags, the items' type, their count, and the first one's index. */
    put_number(array->bytes.data, 1, 4);
    put_number(array->bytes.data + 8, example.type, 4);
    put_number(array->bytes.data + 16, 1, 4);
    return array;
}

void db_array_add(DbArray *array, DbValue item)
{
    g_assert(item.type == array->item_type);
    size_t size = array->bytes.len + field_size(&item);
    if (size > array->capacity) {
        array->capacity = 2 * size;
        array->bytes.data = memcpy(arena_alloc(array->arena, array->capacity, 1), array->bytes.data,
                                   array->bytes.len);
    }
    put_field(array->bytes.data + array->bytes.len, &item);
    array->bytes.len = size;
    put_number(array->bytes.data + 12, ++array->count, 4);
}

DbValue db_array(const DbArray *array)
{
    return (DbValue){.type = array_type_of(array->item_type), .borrowed = array->bytes};
}

DbValue db_ids(Arena *arena, const Id *ids, size_t count)
{
    DbArray *array = db_array_new(arena, db_id((Id){0}));
    for (size_t i = 0; i < count; i++)
        db_array_add(array, db_id(ids[i]));
    return db_array(array);
}

DbValue db_ints(Arena *arena, const int64_t *numbers, size_t count)
{
    DbArray *array = db_array_new(arena, db_int(0));
    for (size_t i = 0; i < count; i++)
        db_array_add(array, db_int(numbers[i]));
    return db_array(array);
}

DbValue db_numbers(Arena *arena, const Numbers *numbers)
{
    return numbers ? db_ints(arena, numbers->items, numbers->count)
                   : db_if(false, db_ints(arena, NULL, 0));
}

DbValue db_int4s(Arena *arena, const int64_t *numbers, size_t count)
{
    DbArray *array = db_array_new(arena, db_int4(0));
    for (size_t i = 0; i < count; i++)
        db_array_add(array, db_int4((int32_t)numbers[i]));
    return db_array(array);
}

DbValues db_id_set(Arena *arena, const Id *ids, size_t count)
{
    Id least = id_ceiling();
    Id greatest = {0};
    for (size_t i = 0; i < count; i++) {
        least = id_compare(ids[i], least) < 0 ? ids[i] : least;
        greatest = id_compare(ids[i], greatest) > 0 ? ids[i] : greatest;
    }
    DbValue values[] = {db_ids(arena, ids, count), db_bound(least), db_bound(greatest)};
    return (DbValues){arena_copy(arena, values, sizeof values), G_N_ELEMENTS(values)};
}

void db_table_add(DbTable *table, DbValues row)
{
    g_assert(row.count <= G_N_ELEMENTS(table->columns));
    for (size_t i = 0; i < row.count; i++) {
        if (table->row_count == 0)
            table->columns[i] = db_array_new(table->arena, row.items[i]);
        db_array_add(table->columns[i], row.items[i]);
    }
    table->column_count = row.count;
    table->row_count++;
}

DbValues db_table_values(const DbTable *table, DbValues more)
{
    g_assert(table->row_count > 0);
    DbValue *values = ARENA_NEW(table->arena, DbValue, table->column_count + more.count);
    for (size_t i = 0; i < table->column_count; i++)
        values[i] = db_array(table->columns[i]);
    for (size_t i = 0; i < more.count; i++)
        values[table->column_count + i] = more.items[i];
    return (DbValues){values, table->column_count + more.count};
}

void db_copy_add(GByteArray *rows, DbValues row)
{
    size_t at = rows->len;
    size_t size = 2;
    for (size_t i = 0; i < row.count; i++)
        size += field_size(&row.items[i]);
    g_byte_array_set_size(rows, (guint)(at + size));
    put_number(rows->data + at, (int64_t)row.count, 2);
    at += 2;
    for (size_t i = 0; i < row.count; i++) {
        put_field(rows->data + at, &row.items[i]);
        at += field_size(&row.items[i]);
    }
}
