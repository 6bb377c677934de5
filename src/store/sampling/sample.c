/* store/sampling/sample.c: PostgreSQL draws rows at random, and the matcher decides on each. */
#include "store/sampling/sample.h"

#include "store/letters/candidates.h"
#include "store/letters/chains/search.h"

#include <stdlib.h>

enum {
    DRAWN_MAX = 40000,
    WORK_BYTES_MAX = 160 << 20,
    FIRST_STEP_ROWS = 250,
    STEP_ROWS_MAX = 2000,
    STEP_BYTES = 6 << 20,
    /* Opening a block for one letter is a waste if fewer than one in this many match. */
    RARE = 8
};

/* The letters of one step. One that is ruled out becomes NULL. */
typedef struct {
    LetterRow *rows;
    size_t count;
    /* What is left to decide after the `plan:` terms: of the query, and for each row of `without`.
     * That is NULL where the letter is none of those. */
    const Query *query;
    const Query **withouts;
} Batch;

static bool choose_origins(Db *db, const Sample *sample, Arena *arena, Choices *out, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    DbArray *brokers = db_array_new(arena, db_text(""));
    DbArray *queues = db_array_new(arena, db_text(""));
    for (size_t i = 0; i < sample->origins.count; i++) {
        db_array_add(brokers, db_text(sample->origins.items[i]->broker));
        db_array_add(queues, db_text(sample->origins.items[i]->queue));
    }
    if (!db_query(db, sql_origins_named, DB_VALUES(db_array(brokers), db_array(queues)), &rows,
                  err))
        return false;
    *out = (Choices){.narrows = true};
    while (rows_next(rows))
        ARENA_APPEND(arena, out->items, out->count, rows_int(rows));
    return true;
}

static bool draw_rows(Db *db, Sample *sample, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    Draw draw = {.query = sample->query,
                 .without = sample->without,
                 .by_block = sample->by_block,
                 .limit = DRAWN_MAX};
    double total = 0;
    if (!narrowing_of(db, draw.query, sample->visibility.scope, arena, &draw.narrowing, err) ||
        (draw.without &&
         !narrowing_of(db, draw.without, NULL, arena, &draw.without_narrowing, err)) ||
        (sample->origins.count > 0 &&
         !choose_origins(db, sample, arena, &draw.narrowing.origins, err)) ||
        !candidates_draw(db, &draw, sample->arena, &sample->drawn, &total, err))
        return false;
    /* The draw of single letters came first, and gives the better estimate. */
    if (!sample->by_block)
        sample->candidate_count = total;
    sample->is_drawn = true;
    sample->next = 0;
    sample->step_rows = sample->by_block ? STEP_ROWS_MAX : FIRST_STEP_ROWS;
    return true;
}

static bool rows_rule_out(const Query *query, const Query *without, const Letter *letter)
{
    return !narrow_terms_match(query, letter) ||
           (without && !query_pieces(without) && narrow_terms_match(without, letter));
}

/* A copy of the rows, which are sorted, with those for which the query's `plan:` terms hold. */
static bool rows_in_plans(Db *db, const Query *query, const LetterRow *rows, size_t count,
                          Arena *arena, Batch *out, Error *err)
{
    *out = (Batch){.rows = arena_copy(arena, rows, count * sizeof *rows),
                   .count = query ? count : 0,
                   .query = query ? chains_without_plan_terms(arena, query) : NULL};
    return !query || chains_keep_matching(db, query, out->rows, &out->count, err);
}

static const LetterRow *find_row(Batch sorted, Id id)
{
    return bsearch(&id, sorted.rows, sorted.count, sizeof(LetterRow), id_order);
}

/* The next rows in the order of the draw, as many as fit a step. */
static bool load_rows(Db *db, const Sample *sample, Arena *arena, Batch *out, Error *err)
{
    const Id *ids = sample->drawn.items + sample->next;
    size_t count = MIN(sample->step_rows, sample->drawn.count - sample->next);
    g_autoptr(Rows) found = NULL;
    *out = (Batch){.rows = ARENA_NEW(arena, LetterRow, count),
                   .withouts = ARENA_NEW(arena, const Query *, count)};
    if (count == 0)
        return true;
    if (!db_query(db, sql_letters_get, db_id_set(arena, ids, count), &found, err))
        return false;
    LetterRow *stored = ARENA_NEW(arena, LetterRow, rows_count(found));
    for (LetterRow *row = stored; rows_next(found); row++)
        *row = letter_row_read(found, arena);
    Batch wanted;
    Batch unwanted;
    if (!rows_in_plans(db, sample->query, stored, rows_count(found), arena, &wanted, err) ||
        !rows_in_plans(db, sample->without, wanted.rows, wanted.count, arena, &unwanted, err))
        return false;
    out->query = wanted.query;
    for (size_t i = 0; i < count; i++) {
        const LetterRow *row = find_row(wanted, ids[i]);
        out->withouts[i] = find_row(unwanted, ids[i]) ? unwanted.query : NULL;
        if (row && !rows_rule_out(sample->query, out->withouts[i], row->letter))
            out->rows[i] = *row;
    }
    if (!letter_rows_keep_owned(db, sample->visibility.scope, out->rows, count, err))
        return false;
    out->count = letter_rows_that_fit(out->rows, count, STEP_BYTES);
    return true;
}

static Pieces pieces_to_decide(const Sample *sample)
{
    Pieces without = sample->without ? query_pieces(sample->without) : 0;
    return visibility_pieces(sample->visibility, query_pieces(sample->query) | without);
}

/* Unknown as well when the pieces were not enough to tell. */
static Truth decide(Sample *sample, const Batch *batch, size_t place, Pieces pieces)
{
    g_auto(BodyView) view = query_view(batch->query, batch->rows[place].letter);
    view.has_only_body = (pieces & PIECES_BUT_TRACE) != PIECES_BUT_TRACE;
    Truth truth = visibility_decide(sample->visibility, batch->query, &view);
    if (truth != TRUTH_NO && batch->withouts[place])
        truth = truth_and(
            truth, truth_not(visibility_decide(sample->visibility, batch->withouts[place], &view)));
    /* A small letter may hold a large compressed body. */
    sample->work_bytes += view.content ? view.decoded.content.len : 0;
    return view.needs_more ? TRUTH_UNKNOWN : truth;
}

/* Gives the letters those pieces, and drops the ones that do not match. */
static bool sift(Db *db, Sample *sample, Pieces pieces, Batch *batch, Arena *arena, Error *err)
{
    g_autoptr(Loader) loader = loader_new(db, pieces);
    if (!letter_rows_fill(loader, batch->rows, batch->count, arena, err))
        return false;
    sample->work_bytes += loader_work_bytes(loader);
    for (size_t i = 0; pieces_to_decide(sample) && i < batch->count; i++) {
        LetterRow *row = &batch->rows[i];
        Truth truth = row->letter ? decide(sample, batch, i, pieces) : TRUTH_NO;
        row->is_unknown = truth == TRUTH_UNKNOWN;
        if (truth == TRUTH_NO)
            row->letter = NULL;
        if (sample->work_bytes > 2 * (size_t)WORK_BYTES_MAX)
            batch->count = i + 1;
    }
    return true;
}

static size_t count_letters(Batch batch)
{
    size_t count = 0;
    for (size_t i = 0; i < batch.count; i++)
        count += batch.rows[i].letter && !batch.rows[i].is_unknown;
    return count;
}

static void take(Sample *sample, Batch batch, Arena *arena, Found *out)
{
    for (size_t i = 0; i < batch.count && sample->found_count < sample->limit; i++) {
        const LetterRow *row = &batch.rows[i];
        sample->next++;
        sample->unknown_count += row->is_unknown;
        if (!row->letter || row->is_unknown)
            continue;
        ARENA_APPEND(arena, out->letters, out->count, row->letter);
        sample->found_count++;
        Id block = id_is_set(row->place.blocks[1])   ? row->place.blocks[1]
                   : id_is_set(row->place.blocks[0]) ? row->place.blocks[0]
                                                     : row->id;
        sample->block_count += sample->by_block && !id_equal(block, sample->last_block);
        sample->last_block = block;
    }
}

/* As many rows as the work that is left allows, if they cost what the last ones did. */
static size_t rows_of_next_step(const Sample *sample, Batch batch, size_t work_bytes)
{
    size_t left = WORK_BYTES_MAX - MIN(sample->work_bytes, WORK_BYTES_MAX);
    size_t affordable = left * batch.count / MAX(work_bytes, 1) + 1;
    return MIN(affordable, MIN(4 * batch.count, STEP_ROWS_MAX));
}

static bool run_step(Db *db, Sample *sample, Arena *arena, Found *out, Error *err)
{
    Batch batch;
    Pieces deciding = pieces_to_decide(sample);
    size_t work_before = sample->work_bytes;
    if ((!sample->is_drawn && !draw_rows(db, sample, err)) ||
        !load_rows(db, sample, arena, &batch, err))
        return false;
    size_t opened = count_letters(batch);
    if ((sample->by_block && !sift(db, sample, deciding, &batch, arena, err)) ||
        !sift(db, sample, deciding | PIECES_BUT_TRACE, &batch, arena, err))
        return false;
    if (!sample->by_block && work_before == 0 && count_letters(batch) * RARE < opened &&
        sample->next + batch.count < sample->drawn.count) {
        sample->by_block = true;
        sample->is_drawn = false;
        return true;
    }
    take(sample, batch, arena, out);
    sample->step_rows = rows_of_next_step(sample, batch, sample->work_bytes - work_before);
    bool is_at_end = sample->next == sample->drawn.count;
    sample->is_whole = is_at_end && sample->drawn.count < DRAWN_MAX;
    sample->finished =
        is_at_end || sample->found_count == sample->limit || sample->work_bytes >= WORK_BYTES_MAX;
    return true;
}

bool sample_step(Db *db, Sample *sample, Arena *arena, Found *out, Error *err)
{
    *out = (Found){0};
    bool done = db_begin(db, err) && run_step(db, sample, arena, out, err);
    db_rollback(db);
    return done;
}

uint64_t sample_total(const Sample *sample)
{
    if (sample->is_whole || sample->next == 0)
        return sample->found_count;
    double share = (double)sample->found_count / (double)sample->next;
    return MAX((uint64_t)(share * sample->candidate_count + 0.5), sample->found_count);
}
