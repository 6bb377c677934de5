/* store/intake/causes.c: the causes and dictionaries that a batch needs.
 * The store is asked every time. A cache could outlive a failover or an erasure, and a letter
 * stored without its dictionary would be lost. */
#include "store/intake/entry.h"

#include "letter/cause.h"
#include "store/causes.h"

/* A drained copy that completes a report leaves the letter in the report's cause. */
static bool sets_cause(const Entry *entry)
{
    return entry_is_new(entry) ||
           (!entry->duplicate && part_kind_of(&entry->letter) == PART_REPORT);
}

static bool uses_dictionary(const Entry *entry)
{
    return !entry->duplicate && entry->part->dictionary.len > 0;
}

typedef struct {
    GHashTable *causes; /* Ids, as keys. */
    GHashTable *dictionaries;
    GHashTable *room; /* For each origin with a missing cause: how many more it may have. */
} Missing;

static void missing_clear(Missing *missing)
{
    g_hash_table_unref(missing->causes);
    g_hash_table_unref(missing->dictionaries);
    g_hash_table_unref(missing->room);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Missing, missing_clear)

static GHashTable *id_table_new(void)
{
    return g_hash_table_new(g_int64_hash, g_int64_equal);
}

static int64_t *keep(Arena *arena, int64_t number)
{
    return arena_copy(arena, &number, sizeof number);
}

static bool find_missing(Intaking *batch, Missing *missing, Error *err)
{
    Arena *arena = batch->arena;
    DbArray *causes = db_array_new(arena, db_int(0));
    DbArray *origins = db_array_new(arena, db_int(0));
    DbArray *dictionaries = db_array_new(arena, db_int(0));
    for (size_t i = 0; i < batch->count; i++) {
        const Entry *entry = &batch->entries[i];
        if (sets_cause(entry)) {
            db_array_add(causes, db_int(entry->cause_id));
            db_array_add(origins, db_int(entry->origin));
        }
        if (uses_dictionary(entry))
            db_array_add(dictionaries, db_int(entry->part->dictionary_id));
    }
    g_autoptr(Rows) rows = NULL;
    if (!db_query(batch->db, sql_intake_causes,
                  DB_VALUES(db_array(causes), db_array(origins), db_array(dictionaries)), &rows,
                  err))
        return false;
    while (rows_next(rows)) {
        bool is_cause = rows_bool(rows);
        g_hash_table_add(is_cause ? missing->causes : missing->dictionaries,
                         keep(arena, rows_int(rows)));
        int64_t origin = rows_int(rows);
        if (is_cause)
            g_hash_table_insert(
                missing->room, keep(arena, origin),
                keep(arena, batch->config->limits.causes_per_origin - rows_int(rows)));
    }
    return true;
}

static void add_cause(DbTable *table, const Entry *entry)
{
    const Cause *cause = entry->cause;
    db_table_add(table, DB_VALUES(db_int(entry->cause_id), db_int(entry->origin),
                                  db_text(entry->letter.origin->broker),
                                  db_text(entry->letter.origin->queue), db_int(cause->reason),
                                  db_text(cause->type), db_text(cause->code), db_text(cause->frame),
                                  db_text(cause->title), db_text(cause->pattern)));
}

/* Writers count side by side, so an origin may end a few causes past its limit. */
static void place_in_cause(Intaking *batch, Missing *missing, Entry *entry, DbTable *new_causes)
{
    int64_t *room = g_hash_table_lookup(missing->room, &entry->origin);
    if (*room > 0) {
        --*room;
        g_hash_table_remove(missing->causes, &entry->cause_id);
    } else {
        entry->cause = cause_overflow(batch->arena, entry->letter.origin);
        entry->cause_id = cause_id_of(entry->cause->id);
    }
    add_cause(new_causes, entry);
}

bool intake_record_causes(Intaking *batch, Error *err)
{
    g_auto(Missing) missing = {id_table_new(), id_table_new(), id_table_new()};
    if (!find_missing(batch, &missing, err))
        return false;
    DbTable causes = {.arena = batch->arena};
    DbTable dictionaries = {.arena = batch->arena};
    for (size_t i = 0; i < batch->count; i++) {
        Entry *entry = &batch->entries[i];
        if (sets_cause(entry) && g_hash_table_contains(missing.causes, &entry->cause_id))
            place_in_cause(batch, &missing, entry, &causes);
        if (uses_dictionary(entry) &&
            g_hash_table_remove(missing.dictionaries, &entry->part->dictionary_id))
            db_table_add(&dictionaries, DB_VALUES(db_int(entry->part->dictionary_id),
                                                  db_bytes(entry->part->dictionary)));
    }
    return (causes.row_count == 0 ||
            db_execute(batch->db, sql_causes_insert,
                       db_table_values(&causes, DB_VALUES(db_int(CAUSE_ALGORITHM))), err)) &&
           db_execute_table(batch->db, sql_dictionaries_insert, &dictionaries, err);
}
