/* search/totals/later_success.c: success is judged as in a job's balance. */
#include "search/totals/later_success.h"

#include "store/letters/chains/successors.h"

static bool leaves_out_succeeded(const Query *query)
{
    for (const Term *term = query->terms; term != query_terms_end(query); term++)
        for (size_t i = 0; term->kind == TERM_IS && term->negated && i < term->value_count; i++)
            if (term->values[i].number == IS_SUCCEEDED)
                return true;
    return false;
}

bool later_success_fold(Reader *reader, const Query *query, Letter *const *letters, size_t count,
                        bool *is_folded, Error *err)
{
    if (!leaves_out_succeeded(query))
        return true;
    g_autoptr(Arena) arena = arena_new();
    IdList ids = {ARENA_NEW(arena, Id, count), 0};
    size_t *places = ARENA_NEW(arena, size_t, count);
    for (size_t i = 0; i < count; i++) {
        if (!is_folded[i] && (letters[i]->state == STATE__STATE_DIED_AGAIN ||
                              letters[i]->state == STATE__STATE_RETURNED)) {
            places[ids.count] = i;
            ids.items[ids.count++] = id_of(letters[i]->id);
        }
    }
    if (ids.count == 0)
        return true;
    Letter **latest = ARENA_NEW(arena, Letter *, ids.count);
    if (!reader_connect(reader, err) || !letters_latest(reader->db, ids, err) ||
        !reader_load_narrow(reader, ids, arena, latest, err))
        return false;
    for (size_t i = 0; i < ids.count; i++)
        is_folded[places[i]] = balance_kind_of(&(ChainEnd){.letter = latest[i]}) ==
                               BALANCE_KIND__BALANCE_KIND_SUCCEEDED;
    return true;
}
