/* store/letters/chains.c: a balance follows each chain forwards, and a search follows it backwards.
 * They agree because both take every link, except one that leads to a letter of the same plan,
 * which begins a chain of its own. */
#include "store/letters/chains.h"

#include "store/letters/chains_search.h"
#include "store/letters/successors.h"
#include "store/pg/statement.h"

#include <stdlib.h>

typedef struct {
    Db *db;
    Id job;
    Arena *arena;
} Chains;

/* Letters that are each somewhere along a chain. */
typedef struct {
    Id *ids;
    size_t *places; /* Of the chain, among those that were asked about. */
    size_t count;
} Walk;

static Walk walk_from(Arena *arena, const Id *ids, size_t count)
{
    Walk walk = {arena_copy(arena, ids, count * sizeof *ids), ARENA_NEW(arena, size_t, count),
                 count};
    for (size_t i = 0; i < count; i++)
        walk.places[i] = i;
    return walk;
}

/* Takes each one link further, and drops those that have none. */
static bool walk_on(const Chains *chains, const char *sql, Walk *walk, Error *err)
{
    if (walk->count == 0)
        return true;
    g_autoptr(Arena) scratch = arena_new();
    g_autoptr(Rows) rows = NULL;
    if (!db_query(chains->db, sql, DB_VALUES(db_ids(scratch, walk->ids, walk->count)), &rows, err))
        return false;
    walk->count = 0;
    for (size_t i = 0; rows_next(rows); i++) {
        walk->ids[walk->count] = rows_id(rows);
        walk->places[walk->count] = walk->places[i];
        walk->count += id_is_set(walk->ids[walk->count]);
    }
    return true;
}

bool letters_successors(Db *db, IdList ids, Arena *arena, IdList *out, Error *err)
{
    Walk walk = walk_from(arena, ids.items, ids.count);
    if (!walk_on(&(Chains){.db = db}, sql_chain_successors, &walk, err))
        return false;
    *out = (IdList){walk.ids, walk.count};
    return true;
}

bool letters_latest(Db *db, IdList ids, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    const Id *starts = arena_copy(arena, ids.items, ids.count * sizeof(Id));
    for (Walk walk = walk_from(arena, ids.items, ids.count); walk.count > 0;) {
        if (!walk_on(&(Chains){.db = db}, sql_chain_successors, &walk, err))
            return false;
        size_t kept = 0;
        for (size_t i = 0; i < walk.count; i++) {
            /* Imported letters may be linked in a circle. */
            if (id_compare(walk.ids[i], starts[walk.places[i]]) == 0)
                continue;
            ids.items[walk.places[i]] = walk.ids[kept] = walk.ids[i];
            walk.places[kept++] = walk.places[i];
        }
        walk.count = kept;
    }
    return true;
}

/* Drops those that are at a letter of the plan, and notes that in `reached`, which may be NULL. */
static bool stop_at_planned(const Chains *chains, Walk *walk, bool *reached, Error *err)
{
    if (walk->count == 0)
        return true;
    g_autoptr(Arena) scratch = arena_new();
    g_autoptr(Rows) rows = NULL;
    if (!db_query(chains->db, sql_chain_planned_near,
                  DB_VALUES(db_id(chains->job), db_ids(scratch, walk->ids, walk->count)), &rows,
                  err))
        return false;
    g_autoptr(GArray) planned = g_array_new(false, false, sizeof(Id));
    while (rows_next(rows)) {
        size_t count = 0;
        const Id *ids = rows_ids(rows, scratch, &count);
        g_array_append_vals(planned, ids, (guint)count);
    }
    size_t kept = 0;
    for (size_t i = 0; i < walk->count; i++) {
        if (planned->len == 0 ||
            !bsearch(&walk->ids[i], planned->data, planned->len, sizeof(Id), id_order)) {
            walk->ids[kept] = walk->ids[i];
            walk->places[kept++] = walk->places[i];
        } else if (reached) {
            reached[walk->places[i]] = true;
        }
    }
    walk->count = kept;
    return true;
}

static bool walk_forwards(const Chains *chains, Walk *walk, Error *err)
{
    return walk_on(chains, sql_chain_successors, walk, err) &&
           stop_at_planned(chains, walk, NULL, err);
}

/* A compensated letter is `discarded`, and only its timeline tells them apart. */
static bool find_compensated(const Chains *chains, ChainEnd *ends, size_t count, Error *err)
{
    IdList ids = {ARENA_NEW(chains->arena, Id, count), 0};
    size_t *places = ARENA_NEW(chains->arena, size_t, count);
    for (size_t i = 0; i < count; i++) {
        if (balance_kind_of(&ends[i]) == BALANCE_KIND__BALANCE_KIND_DISCARDED) {
            places[ids.count] = i;
            ids.items[ids.count++] = id_of(ends[i].letter->id);
        }
    }
    if (ids.count == 0)
        return true;
    g_autoptr(Rows) rows = NULL;
    if (!db_query(chains->db, sql_timelines_load,
                  DB_VALUES(db_ids(chains->arena, ids.items, ids.count)), &rows, err))
        return false;
    while (rows_next(rows)) {
        g_autoptr(Arena) scratch = arena_new();
        ChainEnd *end = &ends[places[rows_int(rows)]];
        const TimelineEntry *entry =
            proto_unpack_own(scratch, &timeline_entry__descriptor, rows_bytes(rows));
        end->was_compensated |= entry && entry->step == STEP__STEP_COMPENSATED;
    }
    return true;
}

static bool load_rows(const Chains *chains, const Id *ids, ChainEnds *ends, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(chains->db, sql_letters_get, db_id_set(chains->arena, ids, ends->count), &rows,
                  err))
        return false;
    LetterRow *found = ARENA_NEW(chains->arena, LetterRow, rows_count(rows));
    size_t count = 0;
    while (rows_next(rows))
        found[count++] = letter_row_read(rows, chains->arena);
    for (size_t i = 0; i < ends->count; i++) {
        const LetterRow *row = bsearch(&ids[i], found, count, sizeof *found, id_order);
        ends->items[i].letter = row ? row->letter : NULL;
    }
    return true;
}

bool chains_follow_plan(Db *db, Id job, Id *cursor, Arena *arena, ChainEnds *out, Error *err)
{
    Chains chains = {db, job, arena};
    g_autoptr(Rows) rows = NULL;
    *out = (ChainEnds){0};
    if (!db_query(db, sql_chain_planned_next, DB_VALUES(db_id(job), db_bound(*cursor)), &rows, err))
        return false;
    if (!rows_next(rows))
        return true;
    Id *ids = rows_ids(rows, arena, &out->count);
    out->items = ARENA_NEW(arena, ChainEnd, out->count);
    *cursor = ids[0];
    for (Walk walk = walk_from(arena, ids, out->count); walk.count > 0;) {
        if (!walk_forwards(&chains, &walk, err))
            return false;
        for (size_t i = 0; i < walk.count; i++) {
            ids[walk.places[i]] = walk.ids[i];
            out->items[walk.places[i]].is_successor = true;
        }
    }
    return load_rows(&chains, ids, out, err) &&
           find_compensated(&chains, out->items, out->count, err);
}

bool chains_find_candidates(Db *db, Id job, const IdRange *range, Arena *arena, IdList *out,
                            Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db,
                  range->oldest_first ? sql_chain_candidates_oldest : sql_chain_candidates_newest,
                  DB_VALUES(db_id(job), db_bound(range->after), db_bound(range->before),
                            db_int((int64_t)range->limit)),
                  &rows, err))
        return false;
    *out = (IdList){ARENA_NEW(arena, Id, rows_count(rows)), 0};
    while (rows_next(rows))
        out->items[out->count++] = rows_id(rows);
    return true;
}

/* `ends[i].letter` is NULL for a row that is no end of the job's chains. */
static bool find_ends(const Chains *chains, const LetterRow *rows, size_t count, ChainEnd *ends,
                      Error *err)
{
    Id *ids = ARENA_NEW(chains->arena, Id, count);
    for (size_t i = 0; i < count; i++)
        ids[i] = rows[i].id;
    bool *is_planned = ARENA_NEW(chains->arena, bool, count);
    bool *follows_planned = ARENA_NEW(chains->arena, bool, count);
    Walk back = walk_from(chains->arena, ids, count);
    if (!stop_at_planned(chains, &back, is_planned, err))
        return false;
    while (back.count > 0)
        if (!walk_on(chains, sql_chain_predecessors, &back, err) ||
            !stop_at_planned(chains, &back, follows_planned, err))
            return false;
    for (size_t i = 0; i < count; i++)
        if (is_planned[i] || follows_planned[i])
            ends[i] = (ChainEnd){rows[i].letter, .is_successor = follows_planned[i]};

    Walk on = walk_from(chains->arena, ids, count);
    if (!walk_forwards(chains, &on, err))
        return false;
    for (size_t i = 0; i < on.count; i++)
        ends[on.places[i]].letter = NULL;
    return find_compensated(chains, ends, count, err);
}

static bool keep_for_term(Db *db, const Term *term, LetterRow *rows, size_t *count, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    bool *matches = ARENA_NEW(arena, bool, *count);
    for (const TermValue *value = term->values; value < term->values + term->value_count; value++) {
        g_autoptr(Arena) scratch = arena_new();
        ChainEnd *ends = ARENA_NEW(scratch, ChainEnd, *count);
        if (!find_ends(&(Chains){db, value->id, scratch}, rows, *count, ends, err))
            return false;
        for (size_t i = 0; i < *count; i++)
            matches[i] |=
                ends[i].letter && (!value->number || balance_kind_of(&ends[i]) == value->number);
    }
    size_t kept = 0;
    for (size_t i = 0; i < *count; i++)
        if (matches[i] != term->negated)
            rows[kept++] = rows[i];
    *count = kept;
    return true;
}

bool chains_keep_matching(Db *db, const Query *query, LetterRow *rows, size_t *count, Error *err)
{
    for (const Term *term = query->terms; term != query_terms_end(query); term++)
        if (term->kind == TERM_PLAN && *count > 0 && !keep_for_term(db, term, rows, count, err))
            return false;
    return true;
}

const Query *chains_without_plan_terms(Arena *arena, const Query *query)
{
    Query *rest = arena_copy(arena, query, sizeof *query);
    rest->terms = ARENA_NEW(arena, Term, query->term_count);
    rest->term_count = 0;
    for (size_t i = 0; i < query->term_count; i++)
        if (query->terms[i].kind != TERM_PLAN)
            rest->terms[rest->term_count++] = query->terms[i];
    return rest;
}
