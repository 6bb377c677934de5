/* triage/retention_due.c: a letter is deleted only if it is surely done with, surely the entry's,
 * and has not changed for the entry's time. */
#include "triage/retention_due.h"

#include "base/clock.h"
#include "letter/query/first_match.h"
#include "letter/state.h"

const Query *retention_query(Arena *arena, const RetentionConfig *entry)
{
    Term *handled = ARENA_NEW(arena, Term, 1);
    *handled = (Term){.text = "state:handled", .kind = TERM_STATE};
    for (unsigned i = 0; i < state__descriptor.n_values; i++) {
        TermValue state = {.text = BYTES(""), .number = state__descriptor.values[i].value};
        if (state_is_handled((State)state.number))
            ARENA_APPEND(arena, handled->values, handled->value_count, state);
    }
    Query *query = ARENA_NEW(arena, Query, 1);
    *query = (Query){.text = entry->query->text, .keys = entry->query->keys};
    ARENA_APPEND(arena, query->terms, query->term_count, *handled);
    for (size_t i = 0; i < entry->query->term_count; i++)
        ARENA_APPEND(arena, query->terms, query->term_count, entry->query->terms[i]);
    return query;
}

bool retention_can_match(const RetentionConfig *entry)
{
    g_autoptr(Arena) arena = arena_new();
    const Query *query = retention_query(arena, entry);
    Letter *letter = letter_new(arena);
    for (unsigned i = 0; i < state__descriptor.n_values; i++) {
        letter->state = (State)state__descriptor.values[i].value;
        bool passes = true;
        for (const Term *term = query->terms; term != query_terms_end(query); term++)
            passes &= term->kind != TERM_STATE || term_matches(query, term, letter);
        if (passes)
            return true;
    }
    return false;
}

static int64_t last_change_us(const Letter *letter)
{
    int64_t last_us = timestamp_to_us(letter->receive_time);
    for (size_t i = 0; i < letter->n_timeline; i++)
        if (letter->timeline[i]->time)
            last_us = MAX(last_us, timestamp_to_us(letter->timeline[i]->time));
    return last_us;
}

bool retention_is_due(const Config *config, size_t index, const Letter *letter, int64_t now_us)
{
    const RetentionConfig *entries = config->retention.items;
    /* Deleting from a damaged block would also drop what might be recovered of its neighbours. */
    if (!state_is_handled(letter->state) || letter->doubt || letter_is_damaged(letter) ||
        now_us - last_change_us(letter) < entries[index].after_us)
        return false;
    g_autofree const Query **queries = g_new(const Query *, index + 1);
    for (size_t i = 0; i <= index; i++)
        queries[i] = entries[i].query;
    g_auto(BodyView) view = query_view(entries[index].query, letter);
    FirstMatch first = query_first_match(queries, index + 1, &view, NULL);
    return first.truth == TRUTH_YES && first.index == index;
}

int64_t retention_rest_us(const RetentionConfig *entry, int64_t last_look_took_us)
{
    return MAX(CLAMP(entry->after_us / 10, SECOND_US, MINUTE_US), 5 * last_look_took_us);
}
