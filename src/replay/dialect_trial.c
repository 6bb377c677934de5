/* replay/dialect_trial.c: reads each letter again, and compares. */
#include "replay/dialect_trial.h"

#include "replay/dialect_places.h"
#include "replay/repair/diff.h"
#include "replay/rereader.h"
#include "search/page.h"

enum {
    /* A trial may quote one header as the text, as the trace and in the diff. */
    TRIED_BYTES_MAX = PAGE_BYTES_MAX / 3
};

static bool is_same_failure(const Failure *a, const Failure *b)
{
    return a->reason == b->reason && bytes_equal(a->type, b->type) &&
           bytes_equal(a->text, b->text) && bytes_equal(a->stack_trace, b->stack_trace) &&
           bytes_equal(a->code, b->code);
}

static void name_changes(Arena *arena, const Letter *stored, const Letter *read,
                         DialectTrial *trial)
{
    const struct {
        const char *name;
        bool is_same;
    } parts[] = {
        {"dialect",
         g_str_equal(stored->source ? stored->source->dialect : "", read->source->dialect)},
        {"origin", g_str_equal(stored->origin->queue, read->origin->queue) &&
                       bytes_equal(stored->origin->consumer, read->origin->consumer)},
        {"failure", is_same_failure(stored->failure, read->failure)},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (!parts[i].is_same)
            ARENA_APPEND(arena, trial->changes, trial->n_changes, parts[i].name);
}

static void try_replay(Arena *arena, const Decoders *decoders, const Letter *stored,
                       const Rereading *reading, DialectTrial *trial)
{
    const char *fault =
        broker_envelope_fault(arena, reading->driver, reading->broker, reading->letter);
    if (fault) {
        trial->replay_problem = fault;
        return;
    }
    TextList losses = {0};
    Message *sent =
        broker_prepare(arena, reading->driver, reading->broker, reading->letter, &losses);
    TextList diff = message_diff(arena, decoders, stored, stored->message, sent);
    trial->replay_diff = diff.items;
    trial->n_replay_diff = diff.count;
}

static DialectTrial *try_letter(Rereader *rereader, const Decoders *decoders, const Letter *stored,
                                DialectPlaces *places, Arena *answer)
{
    g_autoptr(Arena) arena = arena_new();
    Rereading reading = rereader_read(rereader, stored, arena);
    DialectTrial *trial = PROTO_NEW(arena, dialect_trial);
    trial->reported = !stored->source;
    name_changes(arena, stored, reading.letter, trial);
    dialect_places_count(places, reading.driver->kind, reading.letter);
    try_replay(arena, decoders, stored, &reading, trial);

    Letter *letter = trial->letter = PROTO_NEW(arena, letter);
    letter->id = stored->id;
    letter->origin = reading.letter->origin;
    letter->failure = reading.letter->failure;
    letter->deaths = reading.letter->deaths;
    letter->n_deaths = reading.letter->n_deaths;
    letter->source = reading.letter->source;
    trial = proto_copy(answer, trial);
    letter_make_presentable(answer, trial->letter);
    return trial;
}

bool dialects_try(Reader *reader, const TestDialectsRequest *request, TestDialectsResponse *out,
                  Error *err)
{
    Arena *arena = reader->arena;
    DialectList dialects = reader->config->dialects;
    if (*request->config &&
        !config_dialects_parse_with(arena, "config", bytes_of_string(request->config),
                                    &reader->config->decoders, &dialects, err))
        return false;
    for (size_t i = 0; i < dialects.count; i++)
        ARENA_APPEND(arena, out->dialects, out->n_dialects, dialects.items[i].name);
    DialectPlaces places = dialect_places_of(arena, dialects);
    for (size_t i = 0; i < places.count; i++)
        ARENA_APPEND(arena, out->places, out->n_places, places.items[i].counts);

    Page page;
    Found found;
    g_autoptr(Arena) scratch = arena_new();
    if (!page_open_search(reader, request->query, request->page_size, request->page_token, &page,
                          err))
        return false;
    page.search.whole = true;
    if (!reader_search(reader, &page.search, page.size, TRIED_BYTES_MAX, scratch, &found, err) ||
        !reader_archived_months(reader, page.search.query, &out->archived_months,
                                &out->n_archived_months, err))
        return false;
    out->next_page_token = page_next_token(arena, &page);

    g_autoptr(Publishers) publishers = publishers_new(reader->config);
    g_autoptr(Rereader) rereader = rereader_new(reader, publishers, dialects);
    for (size_t i = 0; i < found.count; i++) {
        if (!reader_is_wanted(reader, err))
            return false;
        if (found.letters[i]->message)
            ARENA_APPEND(
                arena, out->trials, out->n_trials,
                try_letter(rereader, &reader->config->decoders, found.letters[i], &places, arena));
    }
    return true;
}
