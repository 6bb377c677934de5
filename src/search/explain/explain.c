/* search/explain/explain.c: reads a sample of each side, and has their facts compared. */
#include "search/explain/explain.h"

#include "search/explain/findings.h"
#include "search/page.h"

enum {
    FINDINGS_DEFAULT = 20,
    FINDINGS_MAX = 1000,
};

typedef struct {
    Reader *reader;
    Arena *arena;
    Facts *facts;
    Restating restating;
    Origins origins; /* Of the selection. */
    GTree *seen_origins;
    double worth[SIDES];
} Explaining;

static int compare_origins(const void *a, const void *b)
{
    const Origin *first = a;
    const Origin *second = b;
    int order = g_strcmp0(first->queue, second->queue);
    return order ? order : g_strcmp0(first->broker, second->broker);
}

static void note_origin(Explaining *explaining, const Origin *origin)
{
    if (g_tree_lookup(explaining->seen_origins, origin))
        return;
    Origin *copy = PROTO_NEW(explaining->arena, origin);
    copy->broker = arena_strdup(explaining->arena, origin->broker);
    copy->queue = arena_strdup(explaining->arena, origin->queue);
    g_tree_insert(explaining->seen_origins, copy, copy);
    ARENA_APPEND(explaining->arena, explaining->origins.items, explaining->origins.count, copy);
}

/* False when the side has no room for it. */
static bool add_letter(Explaining *explaining, Side side, const Query *query, const Letter *letter)
{
    g_auto(BodyView) view = query_view(query, letter);
    if (!facts_add_letter(explaining->facts, side, query->keys, &view))
        return false;
    restating_add_letter(&explaining->restating, letter);
    if (side == SIDE_SELECTION)
        note_origin(explaining, letter->origin);
    return true;
}

static bool read_side(Explaining *explaining, Side side, Sample sample, ExplainedLetters *out,
                      Error *err)
{
    const Facts *facts = explaining->facts;
    g_autoptr(Arena) lasting = arena_new();
    sample.arena = lasting;
    sample.limit = SIDE_LETTERS_MAX;
    restating_add_query(&explaining->restating, sample.query);
    bool has_room = true;
    while (has_room && !sample.finished) {
        g_autoptr(Arena) scratch = arena_new();
        Found found;
        if (!reader_sample(explaining->reader, &sample, scratch, &found, err))
            return false;
        for (size_t i = 0; has_room && i < found.count; i++) {
            /* Nothing is known of a damaged letter, so none of its fields is missing. */
            if (letter_is_damaged(found.letters[i]))
                out->unknown_count++;
            else
                has_room = add_letter(explaining, side, sample.query, found.letters[i]);
        }
    }
    out->read_count = letter_set_count(&facts->sides[side], &facts->sides[side]);
    out->undecoded_count = letter_set_count(&facts->sides[side], &facts->undecoded);
    out->sampled = !has_room || !sample.is_whole;
    out->total_count = sample_total(&sample);
    out->unknown_count += sample.unknown_count;
    /* Letters of one block came together and may be alike, so they count as one. */
    if (out->sampled && sample.block_count > 0)
        explaining->worth[side] = (double)sample.block_count / (double)sample.found_count;
    return true;
}

bool search_explain(Reader *reader, const ExplainLettersRequest *request,
                    ExplainLettersResponse *out, Error *err)
{
    Page page;
    Page baseline;
    if (request->limit > FINDINGS_MAX)
        return error_set(err, ERROR_INVALID, "limit must be at most %d", FINDINGS_MAX);
    if (!page_open_search(reader, request->query, 0, "", &page, err))
        return false;
    if (!page_set_query(reader, &baseline, request->baseline, page.now_us, err))
        return error_wrap(err, "baseline");
    const Query *query = page.search.query;
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Facts) facts = facts_new();
    g_autoptr(GTree) seen_origins = g_tree_new(compare_origins);
    Explaining explaining = {reader,
                             arena,
                             facts,
                             restating_new(arena, reader->config->dialects),
                             .seen_origins = seen_origins,
                             .worth = {1, 1}};
    out->selection = PROTO_NEW(reader->arena, explained_letters);
    out->baseline = PROTO_NEW(reader->arena, explained_letters);
    if (!read_side(&explaining, SIDE_SELECTION, (Sample){.query = query}, out->selection, err))
        return false;
    Sample others = {.query = baseline.search.query, .without = query};
    if (others.query->term_count == 0)
        others.origins = explaining.origins;
    if (out->selection->read_count > 0 &&
        !read_side(&explaining, SIDE_BASELINE, others, out->baseline, err))
        return false;
    Comparison comparison = {query,
                             facts,
                             &explaining.restating,
                             {explaining.worth[SIDE_SELECTION], explaining.worth[SIDE_BASELINE]},
                             request->limit > 0 ? request->limit : FINDINGS_DEFAULT};
    findings_list(reader->arena, &comparison, out);
    return reader_archived_months(reader, query, &out->archived_months, &out->n_archived_months,
                                  err);
}
