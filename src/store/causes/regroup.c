/* store/causes/regroup.c: one chunk of a regroup: who moves, whether there is room, and the move.
 */
#include "store/causes/regroup.h"

#include "letter/cause/cause.h"
#include "store/audit.h"
#include "store/causes/aliases.h"
#include "store/letters/change.h"
#include "store/letters/hashes.h"
#include "store/letters/letters.h"
#include "store/pg/statement.h"

typedef struct {
    const Letter *letter;
    int64_t from;
    int64_t to;
    const Cause *cause; /* The one that `to` names. */
} Mover;

typedef struct {
    Db *db;
    Regroup *regroup;
    Arena *arena;
    Mover *movers;
    size_t count;
} Chunk;

static void consider(Chunk *chunk, const Letter *letter)
{
    RegroupLettersResponse *out = chunk->regroup->out;
    if (letter_is_damaged(letter)) {
        out->damaged_count++;
        return;
    }
    bool awaits_schema = false;
    /* Nothing waits for a registry while it holds locks. */
    const Cause *cause = grouping_decide(chunk->arena, &chunk->regroup->config->grouping, letter,
                                         !db_in_transaction(chunk->db), &awaits_schema);
    if (awaits_schema)
        out->unknown_count++;
    else if (g_str_equal(cause->id, letter->cause_id))
        out->unchanged_count++;
    else
        chunk->movers[chunk->count++] =
            (Mover){letter, cause_id_of(letter->cause_id), cause_id_of(cause->id), cause};
}

/* A letter that has changed since it was read may have got its report, so it is read again. The
 * current month's fence keeps an erasure from deleting a cause that letters are moving into. */
static bool lock_movers(Chunk *chunk, Error *err)
{
    size_t count = chunk->count;
    Id *ids = ARENA_NEW(chunk->arena, Id, count + 1);
    for (size_t i = 0; i < count; i++)
        ids[i] = id_of(chunk->movers[i].letter->id);
    ids[count] = id_floor(clock_now_us());
    LetterStatus *locked = NULL;
    size_t locked_count = 0;
    if (!change_lock(chunk->db, ids, count + 1, chunk->arena, &locked, &locked_count, err))
        return false;

    size_t changed = 0;
    chunk->count = 0;
    for (size_t i = 0; i < count; i++) {
        Mover mover = chunk->movers[i];
        const LetterStatus *now = change_find(locked, locked_count, ids[i]);
        if (now && now->revision == mover.letter->revision && now->cause == mover.from)
            chunk->movers[chunk->count++] = mover;
        else if (now)
            ids[changed++] = now->id;
    }
    Letter **letters = ARENA_NEW(chunk->arena, Letter *, changed);
    size_t loaded = 0;
    if (changed > 0 &&
        !letters_load(chunk->db, ids, changed, SIZE_MAX, chunk->arena, letters, &loaded, err))
        return false;
    for (size_t i = 0; i < loaded; i++)
        consider(chunk, letters[i]);
    return true;
}

static bool follow_aliases(Chunk *chunk, Error *err)
{
    size_t count = chunk->count;
    const Cause **causes = ARENA_NEW(chunk->arena, const Cause *, count);
    for (size_t i = 0; i < count; i++)
        causes[i] = chunk->movers[i].cause;
    if (!aliases_resolve(chunk->db, causes, count, chunk->arena, err))
        return false;
    chunk->count = 0;
    for (size_t i = 0; i < count; i++) {
        Mover mover = chunk->movers[i];
        mover.cause = causes[i];
        mover.to = cause_id_of(causes[i]->id);
        if (mover.to != mover.from)
            chunk->movers[chunk->count++] = mover;
    }
    chunk->regroup->out->unchanged_count += count - chunk->count;
    return true;
}

/* What the store says of one pair of causes. */
typedef struct {
    CauseMove move;
    int64_t from;
    int64_t to;
    int64_t origin;
    const Cause *cause;
    bool is_missing;
    int64_t room; /* For how many more causes its origin has room. */
} Route;

typedef struct {
    Route *items;
    size_t count;
} Routes;

static Route *route_of(const Routes *routes, const Mover *mover)
{
    for (Route *route = routes->items; route < routes->items + routes->count; route++)
        if (route->from == mover->from && route->to == mover->to)
            return route;
    return NULL;
}

static Routes routes_of(const Chunk *chunk)
{
    Routes routes = {ARENA_NEW(chunk->arena, Route, chunk->count), 0};
    for (const Mover *mover = chunk->movers; mover < chunk->movers + chunk->count; mover++)
        if (!route_of(&routes, mover))
            routes.items[routes.count++] =
                (Route){CAUSE_MOVE__INIT, mover->from, mover->to, cause_origin_hash(mover->cause),
                        .cause = mover->cause};
    return routes;
}

static DbValue start_time(const Chunk *chunk)
{
    return db_time(id_time_us(chunk->regroup->audit_id));
}

static void take_room(const Routes *routes, int64_t origin, int64_t cause)
{
    for (Route *route = routes->items; route < routes->items + routes->count; route++) {
        route->room -= route->origin == origin;
        route->is_missing &= route->to != cause;
    }
}

static bool survey(const Chunk *chunk, const Routes *routes, Error *err)
{
    const Regroup *regroup = chunk->regroup;
    DbTable asked = {.arena = chunk->arena};
    for (const Route *route = routes->items; route < routes->items + routes->count; route++)
        db_table_add(&asked,
                     DB_VALUES(db_int(route->from), db_int(route->to), db_int(route->origin)));
    DbValues more =
        DB_VALUES(start_time(chunk), db_text(CAUSE_OVERFLOW_TITLE),
                  db_int(regroup->config->limits.causes_per_origin),
                  db_ints(chunk->arena, regroup->sources.items, regroup->sources.count));
    g_autoptr(Rows) rows = NULL;
    if (!db_query(chunk->db, sql_regroup_survey, db_table_values(&asked, more), &rows, err))
        return false;
    for (Route *route = routes->items; rows_next(rows); route++) {
        route->move.from_title = rows_text(rows, chunk->arena);
        route->move.from_muted = rows_bool(rows);
        route->is_missing = rows_bool(rows);
        route->move.to_new = rows_bool(rows);
        route->move.to_muted = rows_bool(rows);
        route->room = rows_int(rows);
    }
    for (size_t i = 0; i < regroup->unmade_causes.count; i++)
        take_room(routes, regroup->unmade_origins.items[i], regroup->unmade_causes.items[i]);
    return true;
}

static void remember(Regroup *regroup, Numbers *numbers, int64_t number)
{
    ARENA_APPEND(regroup->arena, numbers->items, numbers->count, number);
}

/* Whether the route's cause exists or may be made. As for arrivals, only open letters take any. */
static bool find_room(Regroup *regroup, const Routes *routes, const Route *wanted,
                      const Letter *letter)
{
    bool is_open = letter->state == STATE__STATE_OPEN || letter->state == STATE__STATE_REPLAYING;
    if (!wanted->is_missing || !is_open)
        return true;
    if (wanted->room <= 0)
        return false;
    take_room(routes, wanted->origin, wanted->to);
    if (regroup->dry_run) {
        remember(regroup, &regroup->unmade_causes, wanted->to);
        remember(regroup, &regroup->unmade_origins, wanted->origin);
    }
    return true;
}

/* A letter with no room stays where it is: the overflow cause would mix it with other bugs. */
static void assign_routes(Chunk *chunk, const Routes *routes)
{
    size_t count = chunk->count;
    chunk->count = 0;
    for (size_t i = 0; i < count; i++) {
        Route *route = route_of(routes, &chunk->movers[i]);
        if (find_room(chunk->regroup, routes, route, chunk->movers[i].letter)) {
            route->move.count++;
            chunk->movers[chunk->count++] = chunk->movers[i];
        }
    }
    chunk->regroup->out->no_room_count += count - chunk->count;
}

static bool move_letters(const Chunk *chunk, Tally *tally, Error *err)
{
    DbTable letters = {.arena = chunk->arena};
    for (const Mover *mover = chunk->movers; mover < chunk->movers + chunk->count; mover++) {
        Id id = id_of(mover->letter->id);
        db_table_add(&letters, DB_VALUES(db_id(id), db_int(mover->from), db_int(mover->to)));
        tally_add(tally, id, mover->from, mover->letter->state, -1);
        tally_add(tally, id, mover->to, mover->letter->state, 1);
    }
    g_autoptr(Rows) rows = NULL;
    if (!db_query(chunk->db, sql_regroup_move, db_table_values(&letters, DB_NO_VALUES), &rows, err))
        return false;
    g_assert(rows_count(rows) == chunk->count); /* They are locked. */
    while (rows_next(rows)) {
        int64_t failed_at_us = rows_time(rows);
        tally_add_failure(tally, rows_int(rows), failed_at_us, -1);
        tally_add_failure(tally, rows_int(rows), failed_at_us, 1);
    }
    return true;
}

/* Stored causes are updated before new ones are inserted, in the order that intake locks them. */
static bool write_causes(const Chunk *chunk, const Routes *routes, Error *err)
{
    DbTable pairs = {.arena = chunk->arena};
    DbTable causes = {.arena = chunk->arena};
    for (const Route *route = routes->items; route < routes->items + routes->count; route++) {
        const Cause *cause = route->cause;
        if (route->move.count == 0)
            continue;
        db_table_add(&pairs, DB_VALUES(db_int(route->from), db_int(route->to)));
        db_table_add(&causes,
                     DB_VALUES(db_int(route->from), db_int(route->to), db_int(route->origin),
                               db_text(cause->origin->broker), db_text(cause->origin->queue),
                               db_int(cause->reason), db_text(cause->type), db_text(cause->code),
                               db_text(cause->frame), db_text(cause->title),
                               db_text(cause->pattern), db_text(cause->found_in)));
    }
    return db_defer(chunk->db, sql_regroup_causes_update,
                    db_table_values(&pairs, DB_VALUES(start_time(chunk))), err) &&
           db_defer(chunk->db, sql_regroup_causes_insert,
                    db_table_values(&causes, DB_VALUES(start_time(chunk), db_int(CAUSE_ALGORITHM))),
                    err);
}

static bool write_all(const Chunk *chunk, const Routes *routes, Error *err)
{
    Tally *tally = tally_new(chunk->arena);
    AuditEntry audit = chunk->regroup->audit;
    audit.count = chunk->count;
    return move_letters(chunk, tally, err) && write_causes(chunk, routes, err) &&
           audit_write(chunk->db, chunk->regroup->audit_id, &audit, tally_causes(tally), err) &&
           tally_flush(chunk->db, tally, err) && db_commit(chunk->db, err);
}

static void answer_move(Regroup *regroup, const Route *route)
{
    RegroupLettersResponse *out = regroup->out;
    g_autoptr(Arena) scratch = arena_new();
    CauseMove move = route->move;
    move.from_cause_id = cause_id_format(scratch, route->from);
    move.to_cause_id = route->cause->id;
    move.to_title = route->cause->title;
    move.to_pattern = route->cause->pattern;
    out->count += move.count;
    for (size_t i = 0; i < out->n_moves; i++) {
        if (g_str_equal(out->moves[i]->from_cause_id, move.from_cause_id) &&
            g_str_equal(out->moves[i]->to_cause_id, move.to_cause_id)) {
            out->moves[i]->count += move.count;
            return;
        }
    }
    ARENA_APPEND(regroup->arena, out->moves, out->n_moves, proto_copy(regroup->arena, &move));
    remember(regroup, &regroup->sources, route->from);
}

static bool move_chunk(Chunk *chunk, Error *err)
{
    Routes routes = routes_of(chunk);
    if (!survey(chunk, &routes, err))
        return false;
    assign_routes(chunk, &routes);
    if (chunk->count > 0 && !chunk->regroup->dry_run && !write_all(chunk, &routes, err))
        return false;
    for (const Route *route = routes.items; route < routes.items + routes.count; route++)
        if (route->move.count > 0)
            answer_move(chunk->regroup, route);
    return true;
}

bool regroup_letters(Db *db, Regroup *regroup, Letter *const *letters, size_t count, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Chunk chunk = {db, regroup, arena, .movers = ARENA_NEW(arena, Mover, count)};
    for (size_t i = 0; i < count; i++)
        consider(&chunk, letters[i]);
    if (chunk.count == 0)
        return true;
    bool is_done = db_begin(db, err) && (regroup->dry_run || lock_movers(&chunk, err)) &&
                   follow_aliases(&chunk, err) && (chunk.count == 0 || move_chunk(&chunk, err));
    db_rollback(db);
    return is_done;
}
