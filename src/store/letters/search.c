/* store/letters/search.c: indexes and rows find candidates, and the matcher decides. */
#include "store/letters/search.h"

#include "base/clock.h"
#include "letter/erasure/halves.h"
#include "store/letters/candidates.h"
#include "store/letters/letters.h"
#include "store/letters/months.h"

#include <string.h>

/* A step ends after this long, so that no call holds a connection for a whole scan. */
#define STEP_US (250 * MILLISECOND_US)
enum {
    ROWS_FEWEST = 32,
    ROWS_MOST = 2000,
    FILL_BYTES = 2 << 20
};

typedef struct {
    Db *db;
    Search *search;
    Narrowing narrowing;
    bool needs_content;
    size_t limit;
    size_t bytes_left;
    bool full;
    Arena *arena;
    Found found;
} Stepper;

static bool narrow_terms_match(const Query *query, const Letter *letter)
{
    for (size_t i = 0; i < query->term_count; i++)
        if (term_is_narrow(&query->terms[i]) && !term_matches(query, &query->terms[i], letter))
            return false;
    return true;
}

static bool has_content_terms(const Query *query)
{
    for (size_t i = 0; i < query->term_count; i++)
        if (!term_is_narrow(&query->terms[i]))
            return true;
    return false;
}

/* Keeps only the narrow fields, in the caller's arena. */
static Letter *copy_narrow(Arena *arena, const Letter *letter)
{
    Origin origin = ORIGIN__INIT;
    Failure failure = FAILURE__INIT;
    Letter narrow = *letter;
    origin.broker = letter->origin->broker;
    origin.queue = letter->origin->queue;
    failure.reason = letter->failure->reason;
    failure.time = letter->failure->time;
    narrow.origin = &origin;
    narrow.failure = &failure;
    narrow.message = narrow.reported_message = NULL;
    narrow.n_deaths = narrow.n_labels = 0;
    return proto_copy(arena, &narrow);
}

static bool content_matches(const Search *search, const Letter *letter)
{
    if (!search->for_erasure)
        return query_matches(search->query, letter);
    return letter_is_damaged(letter) || query_matches_either_half(search->query, letter);
}

/* Takes the letter if it matches, and moves the cursor past it, unless the step is full. */
static void offer(Stepper *stepper, const LetterRow *row)
{
    Search *search = stepper->search;
    Found *found = &stepper->found;
    if (row->letter && (!stepper->needs_content || content_matches(search, row->letter))) {
        size_t size = search->whole ? letter__get_packed_size(row->letter) + 8 : 0;
        stepper->full =
            found->count == stepper->limit || (found->count > 0 && size > stepper->bytes_left);
        if (stepper->full)
            return;
        stepper->bytes_left -= MIN(size, stepper->bytes_left);
        Letter *letter = search->whole ? proto_copy(stepper->arena, row->letter)
                                       : copy_narrow(stepper->arena, row->letter);
        ARENA_APPEND(stepper->arena, found->letters, found->count, letter);
    }
    search->cursor = row->id;
}

static bool sift(Stepper *stepper, LetterRow *rows, size_t count, int64_t deadline_us, Error *err)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (narrow_terms_match(stepper->search->query, rows[i].letter))
            rows[kept++] = rows[i];

    bool fills = stepper->needs_content || stepper->search->whole;
    for (size_t start = 0, end = 0; start < kept && !stepper->full; start = end) {
        g_autoptr(Arena) scratch = arena_new();
        end = fills ? start + letter_rows_that_fit(rows + start, kept - start, FILL_BYTES) : kept;
        if (fills && !letter_rows_fill(stepper->db, rows + start, end - start, scratch, err))
            return false;
        for (size_t i = start; i < end && !stepper->full; i++)
            offer(stepper, &rows[i]);
        stepper->full |= end < kept && clock_steady_us() > deadline_us;
    }
    return true;
}

/* What is left to search, cut short where a business key's index begins. True when it was cut. */
static bool next_range(const Stepper *stepper, IdRange *range)
{
    const Search *search = stepper->search;
    const Narrowing *narrowing = &stepper->narrowing;
    Id *after = &range->after;
    Id *before = &range->before;
    *after = narrowing->low;
    *before = narrowing->high;
    if (id_is_set(search->before) && id_compare(search->before, *before) < 0)
        *before = search->before;
    if (search->oldest_first && id_compare(search->cursor, *after) > 0)
        *after = search->cursor;
    if (!search->oldest_first && id_is_set(search->cursor) &&
        id_compare(search->cursor, *before) < 0)
        *before = search->cursor;

    bool looks_up = narrowing->lookup && !narrowing->ids && !search->for_erasure;
    Id since = narrowing->lookup_since;
    bool cut = looks_up && id_compare(*after, since) < 0 && id_compare(since, *before) < 0;
    if (cut)
        *(search->oldest_first ? before : after) = since;
    range->by_lookup = looks_up && id_compare(*after, since) >= 0;
    return cut;
}

static bool run_step(Stepper *stepper, Error *err)
{
    Search *search = stepper->search;
    int64_t deadline_us = clock_steady_us() + STEP_US;
    /* One row more than is wanted tells whether this page is the last. */
    IdRange range = {.oldest_first = search->oldest_first,
                     .limit = CLAMP(stepper->limit, ROWS_FEWEST, ROWS_MOST) + 1};
    do {
        g_autoptr(Arena) scratch = arena_new();
        LetterRow *rows = NULL;
        size_t count = 0;
        bool cut = next_range(stepper, &range);
        if (!candidates_fetch(stepper->db, &stepper->narrowing, &range, scratch, &rows, &count,
                              err))
            return false;
        Id last = count > 0 ? rows[count - 1].id : search->cursor;
        if (!sift(stepper, rows, count, deadline_us, err))
            return false;
        if (stepper->full)
            return true;
        bool exhausted = count < range.limit;
        search->cursor = exhausted && cut ? stepper->narrowing.lookup_since : last;
        search->finished = exhausted && !cut;
        range.limit = MIN(4 * range.limit, ROWS_MOST);
    } while (!search->finished && stepper->found.count < stepper->limit &&
             clock_steady_us() < deadline_us);
    return true;
}

bool search_step(Db *db, Search *search, size_t limit, size_t byte_limit, Arena *arena, Found *out,
                 Error *err)
{
    g_autoptr(Arena) scratch = arena_new();
    Search moved = *search;
    Stepper stepper = {.db = db,
                       .search = &moved,
                       .needs_content = has_content_terms(search->query),
                       .limit = limit,
                       .bytes_left = byte_limit,
                       .arena = arena};
    bool own_transaction = !db_in_transaction(db);
    bool done = (!own_transaction || db_begin(db, err)) &&
                narrowing_of(db, search->query, scratch, &stepper.narrowing, err) &&
                run_step(&stepper, err);
    if (own_transaction)
        db_rollback(db);
    if (done) {
        *search = moved;
        *out = stepper.found;
    }
    return done;
}

/* Letters asked for by id can only be in the months of those ids. */
static bool ids_allow(const Query *query, int month)
{
    for (size_t t = 0; t < query->term_count; t++) {
        const Term *term = &query->terms[t];
        bool allowed = term->kind != TERM_ID || term->negated;
        for (size_t i = 0; !allowed && i < term->value_count; i++)
            allowed = month_of_id(term->values[i].id) == month;
        if (!allowed)
            return false;
    }
    return true;
}

bool search_archived_months(Db *db, const Query *query, Arena *arena, const char ***months,
                            size_t *count, Error *err)
{
    Id low;
    Id high;
    narrowing_range(query, &low, &high);
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_months_archived,
                  DB_VALUES(db_int(month_of_id(low)), db_int(month_of(id_time_us(high) - 1))),
                  &rows, err))
        return false;
    *months = ARENA_NEW(arena, const char *, rows_count(rows));
    for (*count = 0; rows_next(rows);) {
        int month = (int)rows_int(rows);
        if (ids_allow(query, month))
            (*months)[(*count)++] = month_format(arena, month);
    }
    return true;
}

bool search_brokers(Db *db, Arena *arena, TextList *names, Error *err)
{
    g_autoptr(Rows) rows = NULL;
    if (!db_query(db, sql_brokers_list, DB_NO_VALUES, &rows, err))
        return false;
    *names = (TextList){0};
    while (rows_next(rows))
        ARENA_APPEND(arena, names->items, names->count, rows_text(rows, arena));
    return true;
}
