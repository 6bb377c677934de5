/* store/letters/writer.c: the causes and dictionaries that a batch needs.
 * The store is asked every time. A cache could outlive a failover or an erasure, and a letter
 * stored without its dictionary would be lost. */
#include "store/intake/batch.h"

#include "letter/cause/cause.h"
#include "store/causes/causes.h"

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

/* Its keys are ids. */
static GHashTable *id_table_new(void)
{
    return g_hash_table_new(g_int64_hash, g_int64_equal);
}

static int64_t *keep(Arena *arena, int64_t number)
{
    return arena_copy(arena, &number, sizeof number);
}

static GHashTable *read_ids(Rows *rows, Arena *arena)
{
    GHashTable *ids = id_table_new();
    size_t count = 0;
    int64_t *items = rows_ints(rows, arena, &count);
    for (size_t i = 0; i < count; i++)
        g_hash_table_add(ids, &items[i]);
    return ids;
}

bool intake_ask_about_causes(IntakeBatch *batch, Error *err)
{
    g_autoptr(GHashTable) causes_seen = id_table_new();
    g_autoptr(GHashTable) dictionaries_seen = id_table_new();
    DbArray *causes = db_array_new(batch->arena, db_int(0));
    DbArray *dictionaries = db_array_new(batch->arena, db_int(0));
    for (Entry *entry = batch->entries; entry < batch->entries + batch->count; entry++) {
        const int64_t *dictionary = &entry->part->dictionary_id;
        if (g_hash_table_add(causes_seen, &entry->cause_id))
            db_array_add(causes, db_int(entry->cause_id));
        if (uses_dictionary(entry) && g_hash_table_add(dictionaries_seen, (void *)dictionary))
            db_array_add(dictionaries, db_int(*dictionary));
    }
    return db_defer_query(batch->db, sql_writer_survey,
                          DB_VALUES(db_array(causes), db_array(dictionaries)), err);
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
static void place_in_cause(IntakeBatch *batch, GHashTable *missing, int64_t *room, Entry *entry)
{
    if (*room > 0) {
        --*room;
        g_hash_table_remove(missing, &entry->cause_id);
    } else {
        entry->cause = cause_overflow(batch->arena, entry->letter.origin);
        entry->cause_id = cause_id_of(entry->cause->id);
    }
}

static bool insert_missing_causes(IntakeBatch *batch, Rows *rows, Error *err)
{
    Arena *arena = batch->arena;
    g_autoptr(GHashTable) missing = id_table_new();
    g_autoptr(GHashTable) room = id_table_new(); /* How many more causes each origin may have. */
    while (rows_next(rows)) {
        g_hash_table_add(missing, keep(arena, rows_int(rows)));
        int64_t *origin = keep(arena, rows_int(rows));
        g_hash_table_insert(room, origin,
                            keep(arena, batch->config->limits.causes_per_origin - rows_int(rows)));
    }
    DbTable causes = {.arena = arena};
    for (Entry *entry = batch->entries; entry < batch->entries + batch->count; entry++) {
        if (sets_cause(entry) && g_hash_table_contains(missing, &entry->cause_id)) {
            place_in_cause(batch, missing, g_hash_table_lookup(room, &entry->origin), entry);
            add_cause(&causes, entry);
        }
    }
    return causes.row_count == 0 ||
           db_defer(batch->db, sql_causes_insert,
                    db_table_values(&causes, DB_VALUES(db_int(CAUSE_ALGORITHM))), err);
}

/* A cause with no open letter is new, or has regressed. */
static bool open_quiet_causes(IntakeBatch *batch, GHashTable *quiet, Error *err)
{
    DbTable opened = {.arena = batch->arena};
    for (const Entry *entry = batch->entries; entry < batch->entries + batch->count; entry++)
        if (sets_cause(entry) && g_hash_table_remove(quiet, &entry->cause_id))
            db_table_add(&opened, DB_VALUES(db_int(entry->cause_id), db_int(entry->origin)));
    g_autoptr(Rows) missing = NULL;
    return opened.row_count == 0 ||
           (db_query(batch->db, sql_causes_find_missing, db_table_values(&opened, DB_NO_VALUES), &missing,
                     err) &&
            insert_missing_causes(batch, missing, err));
}

static bool insert_dictionaries(IntakeBatch *batch, GHashTable *missing, Error *err)
{
    DbTable dictionaries = {.arena = batch->arena};
    for (const Entry *entry = batch->entries; entry < batch->entries + batch->count; entry++)
        if (uses_dictionary(entry) && g_hash_table_remove(missing, &entry->part->dictionary_id))
            db_table_add(&dictionaries, DB_VALUES(db_int(entry->part->dictionary_id),
                                                  db_bytes(entry->part->dictionary)));
    return db_defer_table(batch->db, sql_dictionaries_insert, &dictionaries, err);
}

bool intake_record_causes(IntakeBatch *batch, Error *err)
{
    g_autoptr(Rows) survey = NULL;
    if (!db_deferred_rows(batch->db, &survey, err))
        return false;
    rows_next(survey);
    g_autoptr(GHashTable) quiet_causes = read_ids(survey, batch->arena);
    g_autoptr(GHashTable) missing_dictionaries = read_ids(survey, batch->arena);
    batch->has_business_keys = rows_bool(survey);
    return open_quiet_causes(batch, quiet_causes, err) &&
           insert_dictionaries(batch, missing_dictionaries, err);
}
