/* letter/origin_basis.c: a phrase for each basis. */
#include "letter/origin_basis.h"

#define BASIS(name) ORIGIN_BASIS__ORIGIN_BASIS_##name

static const char *const phrases[] = {
    [BASIS(UNSPECIFIED)] = "what dlo 0.1.0 read in its headers",
    [BASIS(NONE)] = "too little to tell",
    [BASIS(DISPUTED)] = "signs that disagree",
    [BASIS(CONFIG)] = "the drain's origin in the config",
    [BASIS(DEATH)] = "the broker's record of its death",
    [BASIS(DIALECT)] = "what its framework wrote",
    [BASIS(DELIVERY)] = "the exchange and key that it came with",
    [BASIS(QUEUE_NAME)] = "the dead-letter queue's name",
};

static const char *phrase_of(OriginBasis basis)
{
    return (size_t)basis < G_N_ELEMENTS(phrases) ? phrases[basis]
                                                 : "a sign that only a newer dlo knows";
}

const char *origin_basis_text(const Letter *letter)
{
    if (!letter->source)
        return "its report";
    bool has_queue = letter->origin && *letter->origin->queue;
    if (has_queue && letter->reported_message)
        return "its report";
    OriginBasis basis = letter->source->origin_basis;
    return phrase_of(basis || has_queue ? basis : BASIS(NONE));
}

const char *origin_candidates_text(Arena *arena, OriginCandidate *const *candidates, size_t count)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(text, "%s%s (by %s)", i > 0 ? " or " : "", candidates[i]->queue,
                               phrase_of(candidates[i]->basis));
    return arena_strdup(arena, text->str);
}

static bool has_basis(const Letter *letter, OriginBasis basis)
{
    return letter->source && letter->source->origin_basis == basis;
}

bool letter_origin_is_disputed(const Letter *letter)
{
    return !*letter->origin->queue && has_basis(letter, BASIS(DISPUTED));
}

bool letter_origin_is_unweighed(const Letter *letter)
{
    return *letter->origin->queue && has_basis(letter, BASIS(UNSPECIFIED)) &&
           !letter->reported_message;
}

bool letter_was_unroutable(const Letter *letter)
{
    return !*letter->origin->queue && *letter->origin->exchange &&
           has_basis(letter, BASIS(DELIVERY));
}
