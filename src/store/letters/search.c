/* store/letters/search.c: indexes and rows find candidates, and the matcher decides. */
#include "store/letters/search.h"

#include "base/clock.h"
#include "base/thread.h"
#include "letter/erasure/match.h"
#include "store/letters/candidates.h"
#include "store/letters/chains/search.h"
#include "store/letters/letters.h"
#include "store/letters/months.h"

#include <string.h>

/* A step ends after this long, so that no call holds a connection for a whole scan. */
#define STEP_US (250 * MILLISECOND_US)
enum {
    ROWS_FEWEST = 32,
    ROWS_MOST = 2000,
    FILL_BYTES = 2 << 20,
    /* A letter's size is that of all its pieces, of which a scan mostly needs one. */
    SCAN_BYTES = 6 << 20,
    LETTERS_IN_A_TURN = 32
};

typedef struct {
    Db *db;
    Search *search; /* Its query lacks the `plan:` terms, which are in `asked`. */
    const Query *asked;
    Narrowing narrowing;
    Loader *for_matching; /* NULL when the rows decide. */
    Loader *for_whole;    /* NULL unless the caller needs more than that has loaded. */
    /* For bodies that are not JSON. NULL unless that needs more than `for_matching` loads. */
    Loader *for_decoding;
    bool most_need_decoding;
    size_t limit;
    size_t bytes_left;
    bool full;
    Arena *arena;
    Found found;
} Stepper;

/* Keeps only the narrow fields, in the caller's arena. */
static Letter *copy_narrow(Arena *arena, const Letter *letter)
{
    Letter *narrow = letter_new(arena);
    narrow->id = arena_strdup(arena, letter->id);
    narrow->cause_id = arena_strdup(arena, letter->cause_id);
    narrow->job_id = arena_strdup(arena, letter->job_id);
    narrow->previous_id = arena_strdup(arena, letter->previous_id);
    narrow->receive_time = arena_copy(arena, letter->receive_time, sizeof(Timestamp));
    narrow->state = letter->state;
    narrow->revision = letter->revision;
    narrow->doubt = letter->doubt;
    if (letter->confirmation)
        narrow->confirmation = arena_copy(arena, letter->confirmation, sizeof(Confirmation));
    narrow->replay_count = letter->replay_count;
    narrow->origin->broker = arena_strdup(arena, letter->origin->broker);
    narrow->origin->queue = arena_strdup(arena, letter->origin->queue);
    narrow->failure->reason = letter->failure->reason;
    if (letter->failure->time)
        narrow->failure->time = timestamp_new(arena, timestamp_to_us(letter->failure->time));
    return narrow;
}

Truth search_decide(const Search *search, BodyView *view)
{
    if (!search->for_erasure)
        return visibility_decide(search->visibility, search->query, view);
    return letter_is_damaged(view->letter) || query_seems_to_match(search->query, view)
               ? TRUTH_YES
               : query_decide_either_half(search->query, view);
}

/* Takes the letter, if there is one, and moves the cursor past it, unless the step is full. */
static void offer(Stepper *stepper, const LetterRow *row)
{
    Search *search = stepper->search;
    Found *found = &stepper->found;
    if (row->letter) {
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
    search->unknown_count += row->is_unknown;
    search->cursor = row->id;
}

typedef struct {
    const Search *search;
    LetterRow *rows;
    size_t count;
    bool has_only_bodies;
} Matching;

static void decide_row(const Matching *matching, LetterRow *row)
{
    g_auto(BodyView) view = query_view(matching->search->query, row->letter);
    view.has_only_body = matching->has_only_bodies;
    Truth truth = search_decide(matching->search, &view);
    row->needs_more = view.needs_more;
    row->is_unknown = truth == TRUTH_UNKNOWN;
    if (truth != TRUTH_YES && !row->needs_more)
        row->letter = NULL;
}

static void decide_some(void *context, G_GNUC_UNUSED size_t share, size_t turn)
{
    const Matching *matching = context;
    size_t end = MIN((turn + 1) * LETTERS_IN_A_TURN, matching->count);
    for (LetterRow *row = matching->rows + turn * LETTERS_IN_A_TURN; row < matching->rows + end;
         row++)
        if (row->letter)
            decide_row(matching, row);
}

static bool load_and_decide(const Stepper *stepper, Loader *loader, LetterRow *rows, size_t count,
                            Arena *arena, Error *err)
{
    Matching matching = {stepper->search, rows, count,
                         stepper->for_decoding && loader != stepper->for_decoding};
    if (!letter_rows_fill(loader, rows, count, arena, err))
        return false;
    threads_share(decide_some, &matching, (count + LETTERS_IN_A_TURN - 1) / LETTERS_IN_A_TURN, 4);
    return true;
}

/* Bodies are loaded alone for as long as most turn out to be JSON. The others are loaded again. */
static bool drop_mismatches(Stepper *stepper, LetterRow *rows, size_t count, Arena *arena,
                            Error *err)
{
    Loader *loader = stepper->most_need_decoding ? stepper->for_decoding : stepper->for_matching;
    if (!load_and_decide(stepper, loader, rows, count, arena, err))
        return false;
    LetterRow *again = NULL;
    size_t again_count = 0;
    for (size_t i = 0; i < count; i++)
        if (rows[i].needs_more)
            ARENA_APPEND(arena, again, again_count, rows[i]);
    if (again_count == 0)
        return true;
    stepper->most_need_decoding = again_count > count / 4;
    if (!load_and_decide(stepper, stepper->for_decoding, again, again_count, arena, err))
        return false;
    for (size_t i = 0; i < count; i++)
        if (rows[i].needs_more)
            rows[i] = *again++;
    return true;
}

/* How many of the rows it takes to have as many letters as the step still has room for. */
static size_t rows_with_room(const Stepper *stepper, const LetterRow *rows, size_t count)
{
    size_t room = stepper->limit - stepper->found.count;
    for (size_t i = 0; i < count; i++)
        if (rows[i].letter && room-- == 0)
            return i;
    return count;
}

static bool offer_whole(Stepper *stepper, LetterRow *rows, size_t count, Error *err)
{
    for (size_t start = 0, end = 0; start < count && !stepper->full; start = end) {
        g_autoptr(Arena) scratch = arena_new();
        size_t wanted = rows_with_room(stepper, rows + start, count - start);
        end = start + letter_rows_that_fit(rows + start, wanted, FILL_BYTES);
        stepper->full = wanted == 0;
        if (!letter_rows_fill(stepper->for_whole, rows + start, end - start, scratch, err))
            return false;
        for (size_t i = start; i < end && !stepper->full; i++)
            offer(stepper, &rows[i]);
    }
    return true;
}

static bool sift_some(Stepper *stepper, LetterRow *rows, size_t count, Error *err)
{
    g_autoptr(Arena) scratch = arena_new();
    if (stepper->for_matching && !drop_mismatches(stepper, rows, count, scratch, err))
        return false;
    if (stepper->for_whole)
        return offer_whole(stepper, rows, count, err);
    for (size_t i = 0; i < count && !stepper->full; i++)
        offer(stepper, &rows[i]);
    return true;
}

static bool sift(Stepper *stepper, LetterRow *rows, size_t count, int64_t deadline_us, Error *err)
{
    size_t kept = 0;
    if (!letter_rows_keep_owned(stepper->db, stepper->search->visibility.scope, rows, count, err))
        return false;
    for (size_t i = 0; i < count; i++)
        if (rows[i].letter && narrow_terms_match(stepper->search->query, rows[i].letter))
            rows[kept++] = rows[i];
    if (!chains_keep_matching(stepper->db, stepper->asked, rows, &kept, err))
        return false;
    size_t byte_limit = stepper->for_matching ? SCAN_BYTES : SIZE_MAX;
    for (size_t start = 0, end = 0; start < kept && !stepper->full; start = end) {
        end = start + letter_rows_that_fit(rows + start, kept - start, byte_limit);
        if (!sift_some(stepper, rows + start, end - start, err))
            return false;
        stepper->full |= end < kept && clock_steady_us() > deadline_us;
    }
    return true;
}

/* What is left to search, cut short where a business key's index begins. True when it was cut. */
static bool next_range(const Stepper *stepper, IdRange *range, bool *by_lookup)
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
    *by_lookup = looks_up && id_compare(*after, since) >= 0;
    return cut;
}

/* The next rows, which a second connection finds while the first ones are matched. */
typedef struct {
    bool is_allowed;
    Db *db;
    Arena *arena;
    const char *sql; /* NULL when none were asked for. */
} ReadAhead;

static bool read_ahead(const Stepper *stepper, ReadAhead *ahead, IdRange range, Id last, Error *err)
{
    if (ahead->is_allowed && !ahead->db && (ahead->db = db_acquire_second(stepper->db)) &&
        !db_begin(ahead->db, err))
        return false;
    *(range.oldest_first ? &range.after : &range.before) = last;
    return !ahead->db ||
           candidates_ask(ahead->db, &stepper->narrowing, &range, ahead->arena, &ahead->sql, err);
}

static bool run_step(Stepper *stepper, ReadAhead *ahead, Error *err)
{
    Search *search = stepper->search;
    int64_t deadline_us = clock_steady_us() + STEP_US;
    /* One row more than is wanted tells whether this page is the last. */
    IdRange range = {.oldest_first = search->oldest_first,
                     .limit = CLAMP(stepper->limit, ROWS_FEWEST, ROWS_MOST) + 1};
    do {
        g_autoptr(Arena) scratch = arena_new();
        Candidates candidates;
        bool by_lookup = false;
        bool cut = next_range(stepper, &range, &by_lookup);
        const char *asked = g_steal_pointer(&ahead->sql);
        if (asked ? !candidates_take(ahead->db, asked, &range, scratch, &candidates, err)
                  : !candidates_fetch(stepper->db, &stepper->narrowing, &range, by_lookup, scratch,
                                      &candidates, err))
            return false;
        bool is_long = range.limit == ROWS_MOST || stepper->limit > range.limit;
        range.limit = MIN(4 * range.limit, ROWS_MOST);
        if ((is_long && !by_lookup && id_is_set(candidates.last) &&
             !read_ahead(stepper, ahead, range, candidates.last, err)) ||
            !sift(stepper, candidates.rows, candidates.count, deadline_us, err))
            return false;
        if (stepper->full)
            return true;
        if (id_is_set(candidates.last))
            search->cursor = candidates.last;
        else if (cut)
            search->cursor = stepper->narrowing.lookup_since;
        else
            search->finished = true;
    } while (!search->finished && stepper->found.count < stepper->limit &&
             clock_steady_us() < deadline_us);
    return true;
}

bool search_step(Db *db, Search *search, size_t limit, size_t byte_limit, Arena *arena, Found *out,
                 Error *err)
{
    g_autoptr(Arena) scratch = arena_new();
    Search moved = *search;
    moved.query = chains_without_plan_terms(scratch, search->query);
    Pieces pieces = visibility_pieces(search->visibility, query_pieces(moved.query));
    if (pieces && search->for_erasure)
        pieces = PIECES_ALL;
    g_autoptr(Loader) for_matching = pieces ? loader_new(db, pieces) : NULL;
    g_autoptr(Loader) for_whole =
        search->whole && pieces != PIECES_ALL ? loader_new(db, PIECES_ALL) : NULL;
    Pieces with_declarations = pieces | PIECES_BUT_TRACE;
    g_autoptr(Loader) for_decoding = pieces & PIECES_OF(PIECE_BODY) && pieces != with_declarations
                                         ? loader_new(db, with_declarations)
                                         : NULL;
    Stepper stepper = {.db = db,
                       .search = &moved,
                       .asked = search->query,
                       .for_matching = for_matching,
                       .for_whole = for_whole,
                       .for_decoding = for_decoding,
                       .limit = limit,
                       .bytes_left = byte_limit,
                       .arena = arena};
    bool own_transaction = !db_in_transaction(db);
    ReadAhead ahead = {.is_allowed = own_transaction && for_matching, .arena = scratch};
    bool done =
        (!own_transaction || db_begin(db, err)) &&
        narrowing_of(db, search->query, search->visibility.scope, scratch, &stepper.narrowing,
                     err) &&
        (!search->may_skip_unknown || narrowing_skip_undecoded(db, &stepper.narrowing, err)) &&
        run_step(&stepper, &ahead, err);
    db_release(ahead.db);
    if (own_transaction)
        db_rollback(db);
    if (done) {
        moved.query = search->query;
        *search = moved;
        *out = stepper.found;
        out->has_more_unknown = stepper.narrowing.skips_undecoded;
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
