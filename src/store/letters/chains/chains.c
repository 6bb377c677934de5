/* store/letters/chains/chains.c: a balance follows each planned letter forwards. A search goes back
 * from a letter to the plan, and then forwards in the same way, so the two agree. Both take every
 * link, except one that leads to a letter of the same plan, which begins a chain of its own. A
 * chain forks where one replay came back twice, and then the least settled end stands for it. */
#include "store/letters/chains/chains.h"

#include "store/letters/chains/search.h"
#include "store/letters/chains/successors.h"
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

/* Takes each one link back, and drops those that have none. */
static bool walk_back(Db *db, Walk *walk, Error *err)
{
    g_autoptr(Arena) scratch = arena_new();
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_chain_predecessors, DB_VALUES(db_ids(scratch, walk->ids, walk->count)),
                  &rows, err))
        return false;
    walk->count = 0;
    for (size_t i = 0; rows_next(rows); i++) {
        walk->ids[walk->count] = rows_id(rows);
        walk->places[walk->count] = walk->places[i];
        walk->count += id_is_set(walk->ids[walk->count]);
    }
    return true;
}

/* Drops those that are at a letter of the plan, and notes it in `reached`, which may be NULL. */
static bool stop_at_planned(const Chains *chains, Walk *walk, Id *reached, Error *err)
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
            reached[walk->places[i]] = walk->ids[i];
        }
    }
    walk->count = kept;
    return true;
}

/* The letters that no later one has closed. A chain has one, or more where it forks. */
typedef struct {
    Id id;
    size_t chain;
    bool is_successor;
} Tip;

/* Takes `walk` one link further, and adds those that it leaves unclosed to `tips`. */
static bool walk_forwards(const Chains *chains, Walk *walk, bool are_successors, GArray *tips,
                          Error *err)
{
    Arena *arena = chains->arena;
    Successions links;
    if (!successions_load(chains->db, (IdList){walk->ids, walk->count}, arena, &links, err))
        return false;
    Walk next = walk_from(arena, links.successors, links.count);
    if (!stop_at_planned(chains, &next, NULL, err))
        return false;
    bool *is_closed = ARENA_NEW(arena, bool, walk->count);
    for (size_t i = 0; i < next.count; i++) {
        size_t link = next.places[i];
        is_closed[links.places[link]] |= links.closes[link];
        next.places[i] = walk->places[links.places[link]];
    }
    for (size_t i = 0; i < walk->count; i++)
        if (!is_closed[i])
            g_array_append_vals(tips, &(Tip){walk->ids[i], walk->places[i], are_successors}, 1);
    *walk = next;
    return true;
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

/* One end for each of those planned letters. */
static bool follow(const Chains *chains, IdList planned, ChainEnds *out, Error *err)
{
    Arena *arena = chains->arena;
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(Tip));
    Walk walk = walk_from(arena, planned.items, planned.count);
    for (size_t step = 0; walk.count > 0; step++)
        if (!walk_forwards(chains, &walk, step > 0, found, err))
            return false;
    const Tip *tips = (const Tip *)found->data;
    Id *ids = ARENA_NEW(arena, Id, found->len);
    ChainEnds all = {ARENA_NEW(arena, ChainEnd, found->len), found->len};
    for (size_t i = 0; i < all.count; i++) {
        ids[i] = tips[i].id;
        all.items[i].is_successor = tips[i].is_successor;
    }
    if (!load_rows(chains, ids, &all, err) || !find_compensated(chains, all.items, all.count, err))
        return false;
    *out = (ChainEnds){ARENA_NEW(arena, ChainEnd, planned.count), planned.count};
    bool *has_end = ARENA_NEW(arena, bool, planned.count);
    for (size_t i = 0; i < all.count; i++) {
        size_t chain = tips[i].chain;
        if (!has_end[chain] || balance_prefers(&all.items[i], &out->items[chain]))
            out->items[chain] = all.items[i];
        has_end[chain] = true;
    }
    return true;
}

bool chains_follow_plan(Db *db, Id job, Id *cursor, Arena *arena, ChainEnds *out, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    *out = (ChainEnds){0};
    if (!db_query(db, sql_chain_planned_next, DB_VALUES(db_id(job), db_bound(*cursor)), &rows, err))
        return false;
    if (!rows_next(rows))
        return true;
    IdList planned = {0};
    planned.items = rows_ids(rows, arena, &planned.count);
    *cursor = planned.items[0];
    return follow(&(Chains){db, job, arena}, planned, out, err);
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

/* Sorted, each once, and without the unset ones. */
static IdList distinct_ids(Arena *arena, const Id *ids, size_t count)
{
    Id *sorted = arena_copy(arena, ids, count * sizeof *ids);
    qsort(sorted, count, sizeof *sorted, id_order);
    IdList distinct = {sorted, 0};
    for (size_t i = 0; i < count; i++)
        if (id_is_set(sorted[i]) && (i + 1 == count || !id_equal(sorted[i], sorted[i + 1])))
            sorted[distinct.count++] = sorted[i];
    return distinct;
}

/* `ends[i].letter` is NULL for a row that is no end of the job's chains. */
static bool find_ends(const Chains *chains, const LetterRow *rows, size_t count, ChainEnd *ends,
                      Error *err)
{
    Id *ids = ARENA_NEW(chains->arena, Id, count);
    for (size_t i = 0; i < count; i++)
        ids[i] = rows[i].id;
    Id *starts = ARENA_NEW(chains->arena, Id, count);
    for (Walk back = walk_from(chains->arena, ids, count); back.count > 0;)
        if (!stop_at_planned(chains, &back, starts, err) ||
            (back.count > 0 && !walk_back(chains->db, &back, err)))
            return false;
    IdList planned = distinct_ids(chains->arena, starts, count);
    ChainEnds followed;
    if (planned.count == 0)
        return true;
    if (!follow(chains, planned, &followed, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        const Id *start = bsearch(&starts[i], planned.items, planned.count, sizeof(Id), id_order);
        const ChainEnd *end = start ? &followed.items[start - planned.items] : NULL;
        if (end && end->letter && id_equal(id_of(end->letter->id), ids[i]))
            ends[i] = *end;
    }
    return true;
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
