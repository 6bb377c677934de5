/* triage/newer.c: a second death often has another cause, queue or time than the first. */
#include "triage/newer.h"

#include "store/letters/chains/successors.h"

#include <stdlib.h>

static const Query *query_among(Arena *arena, const Query *query, IdList ids)
{
    TermValue *values = ARENA_NEW(arena, TermValue, ids.count);
    for (size_t i = 0; i < ids.count; i++)
        values[i] = (TermValue){.id = ids.items[i],
                                .text = bytes_of_string(id_format(arena, ids.items[i]))};
    Query *narrower = arena_copy(arena, query, sizeof *query);
    narrower->terms = ARENA_NEW(arena, Term, query->term_count + 1);
    /* A search narrows by the first term of ids. */
    narrower->terms[0] = (Term){.kind = TERM_ID, .values = values, .value_count = ids.count};
    for (size_t i = 0; i < query->term_count; i++)
        narrower->terms[i + 1] = query->terms[i];
    narrower->term_count = query->term_count + 1;
    return narrower;
}

static bool drop_matching(Reader *reader, const Query *query, IdList *ids, Error *err)
{
    g_autoptr(Arena) arena = arena_new();
    qsort(ids->items, ids->count, sizeof(Id), id_order);
    bool *matches = ARENA_NEW(arena, bool, ids->count);
    for (Search search = {.query = query_among(arena, query, *ids)}; !search.finished;) {
        g_autoptr(Arena) scratch = arena_new();
        Found found;
        if (!reader_search(reader, &search, ids->count, SIZE_MAX, scratch, &found, err))
            return false;
        for (size_t i = 0; i < found.count; i++) {
            Id id = id_of(found.letters[i]->id);
            const Id *place = bsearch(&id, ids->items, ids->count, sizeof id, id_order);
            if (place)
                matches[place - ids->items] = true;
        }
    }
    size_t kept = 0;
    for (size_t i = 0; i < ids->count; i++)
        if (!matches[i])
            ids->items[kept++] = ids->items[i];
    ids->count = kept;
    return true;
}

bool newer_letters_outside(Reader *reader, const Query *query, Found letters, Arena *arena,
                           Found *out, Error *err)
{
    IdList earlier = {0};
    for (size_t i = 0; i < letters.count; i++)
        if (letters.letters[i]->state == STATE__STATE_DIED_AGAIN ||
            letters.letters[i]->state == STATE__STATE_RETURNED)
            ARENA_APPEND(arena, earlier.items, earlier.count, id_of(letters.letters[i]->id));
    Successions links = {0};
    if (earlier.count > 0 && !successions_load(reader->db, earlier, arena, &links, err))
        return false;
    IdList newer = {links.successors, links.count};
    if (newer.count > 0 && !drop_matching(reader, query, &newer, err))
        return false;
    *out = (Found){.letters = ARENA_NEW(arena, Letter *, newer.count)};
    if (newer.count > 0 && !reader_load_narrow(reader, newer, arena, out->letters, err))
        return false;
    for (size_t i = 0; i < newer.count; i++)
        if (out->letters[i])
            out->letters[out->count++] = out->letters[i];
    return true;
}
