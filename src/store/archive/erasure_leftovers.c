/* store/archive/erasure_leftovers.c: the table erasure, and what letters share with others. */
#include "store/archive/erasure_leftovers.h"

#include "base/clock.h"
#include "letter/cause/cause.h"
#include "store/archive/rebuild.h"
#include "store/archive/runs.h"
#include "store/causes/aliases.h"
#include "store/causes/tally.h"
#include "store/letters/hashes.h"
#include "store/letters/letters.h"
#include "store/letters/months.h"
#include "store/letters/owners.h"
#include "store/pg/statement.h"

/* How far an id that is being stored may lie behind this replica's clock. */
#define INTAKE_LAG_US (10 * MINUTE_US)

static bool finds_rows(Db *db, const char *sql, bool *found, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql, DB_NO_VALUES, &rows, err))
        return false;
    *found = rows_count(rows) > 0;
    return true;
}

bool leftovers_exist(Db *db, bool *exist, Error *err)
{
    return finds_rows(db, sql_erasures_exist, exist, err);
}

bool leftovers_take(Db *db, bool *exist, Error *err)
{
    return finds_rows(db, sql_erasures_take, exist, err);
}

bool leftovers_list(Db *db, Id first, Id last, size_t limit, Arena *arena, IdSet *out, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_erasures_list,
                  DB_VALUES(db_bound(first), db_bound(last), db_int((int64_t)limit)), &rows, err))
        return false;
    *out = (IdSet){ARENA_NEW(arena, Id, rows_count(rows)), rows_count(rows)};
    for (Id *id = out->items; rows_next(rows); id++)
        *id = rows_id(rows);
    return true;
}

bool leftovers_keys(Db *db, Id *cursor, size_t limit, Arena *arena, Id **keys, size_t *count,
                    Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_erasure_keys, DB_VALUES(db_bound(*cursor), db_int((int64_t)limit)), &rows,
                  err))
        return false;
    *keys = ARENA_NEW(arena, Id, 2 * rows_count(rows));
    for (*count = 0; rows_next(rows);) {
        (*keys)[(*count)++] = rows_id(rows);
        (*keys)[(*count)++] = *cursor = rows_id(rows);
    }
    return true;
}

bool leftovers_words(Db *db, const Word *after, size_t limit, Arena *arena, WordList *words,
                     WordList *named, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(
            db, sql_erasure_words_list,
            DB_VALUES(db_if(after != NULL, db_int(after ? *after : 0)), db_int((int64_t)limit)),
            &rows, err))
        return false;
    rows_next(rows);
    words->items = rows_ints(rows, arena, &words->count);
    named->items = rows_ints(rows, arena, &named->count);
    return true;
}

/* From rows of a place and a count. */
static void add_to_receipt(Rows *rows, RunReceipt *receipt)
{
    g_autoptr(Arena) arena = arena_new();
    while (rows_next(rows)) {
        const char *place = rows_text(rows, arena);
        receipt_add_cleared(receipt, place, (uint64_t)rows_int(rows));
    }
}

static bool clear_lookups(Db *db, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    for (Id from = {0};;) {
        IdSet next;
        if (!leftovers_list(db, from, id_ceiling(), 1, arena, &next, err))
            return false;
        if (next.count == 0)
            return true;
        int month = month_of_id(next.items[0]);
        if (!month_clear_lookups(db, month, err))
            return false;
        from = id_floor(month_start_us(month + 1));
    }
}

/* A cause's texts came from its first letter. They are made anew from one that is left. */
static bool renew_causes(Db *db, const Grouping *grouping, RunReceipt *receipt, Error *err)
{
    g_autoptr(Rows) causes = NULL;
    if (!db_query(db, sql_erasure_causes, DB_NO_VALUES, &causes, err))
        return false;
    while (rows_next(causes)) {
        g_autoptr(Arena) arena = arena_new();
        int64_t id = rows_int(causes);
        Id survivor = rows_id(causes);
        Letter *letter = NULL;
        size_t loaded = 0;
        if (id_is_set(survivor) &&
            !letters_load(db, &survivor, 1, SIZE_MAX, arena, &letter, &loaded, err))
            return false;
        const Cause *cause = letter ? grouping_cause_of(arena, grouping, letter) : NULL;
        if (cause && cause_id_of(cause->id) != id && !aliases_resolve(db, &cause, 1, arena, err))
            return false;
        /* It may be from before generated queues were grouped. */
        if (cause && cause_id_of(cause->id) != id)
            cause = cause_in(arena, letter->origin, letter);
        Cause made = cause && cause_id_of(cause->id) == id ? *cause : (Cause){.pattern = ""};
        g_autoptr(Rows) changed = NULL;
        if (!db_query(db, sql_erasure_renew_cause,
                      DB_VALUES(db_int(id), db_text(made.pattern), db_text(made.title),
                                db_text(made.type), db_text(made.code), db_text(made.frame)),
                      &changed, err))
            return false;
        receipt_add_cleared(receipt, "texts of causes", rows_count(changed));
    }
    return true;
}

typedef struct {
    DbValues values;
    RunReceipt *receipt;
} Unused;

/* Every intake holds the current month's fence from before it looks for its dictionaries and
 * causes until it commits. */
static bool delete_unused(Db *db, void *context, Error *err)
{
    const Unused *unused = context;
    g_autoptr(Rows) counts = NULL;
    int64_t folded = 0;
    if (!db_begin(db, err) ||
        !db_execute(db, sql_month_fence_exclusively, DB_VALUES(db_int4(month_of(clock_now_us()))),
                    err) ||
        !db_execute(db, sql_short_timeout, DB_NO_VALUES, err) || !tallies_fold(db, &folded, err) ||
        !db_query(db, sql_erasure_delete_unused, unused->values, &counts, err) ||
        !db_commit(db, err))
        return false;
    add_to_receipt(counts, unused->receipt);
    return true;
}

static bool find_ids(Db *db, const char *sql, Arena *arena, DbValue *out, Error *err)
{
    g_autoptr(Rows) found = NULL;
    if (!db_query(db, sql, DB_NO_VALUES, &found, err))
        return false;
    size_t count = 0;
    const int64_t *ids = rows_next(found) ? rows_ints(found, arena, &count) : NULL;
    *out = db_ints(arena, ids, count);
    return true;
}

/* Without its origin, a team would lose its jobs and audit entries, this erasure's among them. */
static bool find_teams_origins(Db *db, const TeamList *teams, Arena *arena, DbValue *out,
                               Error *err)
{
    const Numbers *owned = NULL;
    if (!origins_owned(db, scope_of_all_teams(arena, teams), arena, &owned, err))
        return false;
    *out = db_numbers(arena, owned ? owned : &(Numbers){0});
    return true;
}

bool leftovers_clear(Db *db, const Config *config, RunReceipt *receipt, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Rows) counts = NULL;
    Id may_get_parts = id_floor(clock_now_us() - config->pairing_window_us - INTAKE_LAG_US);
    if (!db_query(db, sql_erasure_clear_rows, DB_NO_VALUES, &counts, err))
        return false;
    add_to_receipt(counts, receipt);
    DbValue dictionaries;
    DbValue causes;
    DbValue kept;
    if (!clear_lookups(db, err) || !find_teams_origins(db, &config->teams, arena, &kept, err) ||
        !find_ids(db, sql_erasure_unused_dictionaries, arena, &dictionaries, err) ||
        !find_ids(db, sql_erasure_emptied_causes, arena, &causes, err))
        return false;
    Unused unused = {DB_VALUES(dictionaries, db_bound(may_get_parts), causes, kept), receipt};
    return retry_after_timeouts(db, delete_unused, &unused, err) &&
           renew_causes(db, &config->grouping, receipt, err);
}

bool leftovers_forget(Db *db, Id lease, Error *err)
{
    return lease_begin(db, lease, err) && db_execute(db, sql_erasures_finish, DB_NO_VALUES, err) &&
           db_commit(db, err);
}
