/* replay/plan/disputes.c: an old letter is sent only where today's reading would send it too. */
#include "replay/plan/disputes.h"

#include "letter/origin_basis.h"

const char *dispute_describe(Arena *arena, const Source *source)
{
    return arena_printf(
        arena, "From %s: %s", source->queue,
        origin_candidates_text(arena, source->origin_candidates, source->n_origin_candidates));
}

static void add_candidate(Arena *arena, Source *source, const char *queue, OriginBasis basis)
{
    for (size_t i = 0; i < source->n_origin_candidates; i++)
        if (g_str_equal(source->origin_candidates[i]->queue, queue))
            return;
    OriginCandidate *candidate = PROTO_NEW(arena, origin_candidate);
    candidate->queue = queue;
    candidate->basis = basis;
    ARENA_APPEND(arena, source->origin_candidates, source->n_origin_candidates, candidate);
}

const char *dispute_find(Rereader *rereader, const Letter *letter, Arena *arena)
{
    const Letter *read = rereader_read(rereader, letter, arena).letter;
    if (g_str_equal(read->origin->queue, letter->origin->queue))
        return NULL;
    Source *source = proto_copy(arena, read->source);
    if (*read->origin->queue)
        add_candidate(arena, source, read->origin->queue, source->origin_basis);
    add_candidate(arena, source, letter->origin->queue, ORIGIN_BASIS__ORIGIN_BASIS_UNSPECIFIED);
    return dispute_describe(arena, source);
}

const char *disputes_text(Arena *arena, TextList disputes)
{
    g_autoptr(GString) text =
        g_string_new(omission_text(OMISSION_REASON__OMISSION_REASON_ORIGIN_DISPUTED));
    for (size_t i = 0; i < disputes.count; i++)
        g_string_append_printf(text, ". %s", disputes.items[i]);
    return arena_strdup(arena, text->str);
}
