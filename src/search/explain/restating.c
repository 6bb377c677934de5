/* search/explain/restating.c: what dialects read and strip, and what queries name. */
#include "search/explain/restating.h"

#include "letter/replay_mark.h"

#include <string.h>

enum {
    /* A reported letter does not name its dialect, and trying them all on each would be slow. */
    TRIED_FIRST = 32,
    TRIED_ONE_IN = 64
};

static void add_pattern(Restating *restating, const char *pattern)
{
    Arena *arena = restating->arena;
    TextList *list = &restating->patterns;
    bool has_pointer = strstr(pattern, "./") != NULL;
    ARENA_APPEND(arena, list->items, list->count, pattern);
    ARENA_APPEND(arena, list->items, list->count,
                 arena_printf(arena, "%s%s/*", pattern, has_pointer ? "" : "."));
}

static void add_paths(Restating *restating, HeaderPaths paths)
{
    for (size_t place = 0; place < paths.count; place++) {
        const HeaderPath *path = &paths.items[place];
        if (path->is_in_php_body)
            continue;
        const char *pattern = arena_printf(restating->arena, "header.%s", path->name);
        for (size_t i = 0; i < path->pointer.count; i++)
            pattern = arena_printf(restating->arena, "%s%s/%.*s", pattern, i == 0 ? "." : "",
                                   BYTES_FORMAT(path->pointer.steps[i]));
        add_pattern(restating, pattern);
    }
}

Restating restating_new(Arena *arena, DialectList own)
{
    static const char *const always[] = {"header.x-dlo-*",         "header." REPLAY_HEADER_JMS,
                                         "header." FOR_HEADER_JMS, "header." RETURN_HEADER_JMS,
                                         "header.*xception*",      "header.*tack*race*"};
    Restating restating = {.arena = arena, .dialects = dialects_for(arena, own, BROKER_ANY)};
    restating.is_noted = ARENA_NEW(arena, bool, restating.dialects.count);
    for (size_t i = 0; i < G_N_ELEMENTS(always); i++)
        add_pattern(&restating, always[i]);
    for (size_t i = 0; i < restating.dialects.count; i++)
        add_paths(&restating, restating.dialects.items[i]->strip_always);
    return restating;
}

static void note_dialect(Restating *restating, const Dialect *dialect)
{
    const Picks all[] = {
        dialect->origin,   dialect->exchange,  dialect->routing_key,  dialect->offset,
        dialect->consumer, dialect->partition, dialect->reason,       dialect->type,
        dialect->text,     dialect->trace,     dialect->code,         dialect->time,
        dialect->retries,  dialect->attempts,  dialect->next_attempt, dialect->counters};
    for (const Picks *picks = all; picks < all + G_N_ELEMENTS(all); picks++)
        for (size_t i = 0; i < picks->count; i++)
            if (picks->items[i].place == PLACE_FIELD)
                add_pattern(restating, picks->items[i].field.text);
    add_paths(restating, dialect->strip);
    add_paths(restating, dialect->reset);
}

void restating_add_letter(Restating *restating, const Letter *letter)
{
    size_t number = restating->letter_count++;
    bool tries = letter->message && (number < TRIED_FIRST || number % TRIED_ONE_IN == 0);
    for (size_t i = 0; (tries || letter->source) && i < restating->dialects.count; i++) {
        const Dialect *dialect = restating->dialects.items[i];
        if (restating->is_noted[i])
            continue;
        g_autoptr(Arena) scratch = tries ? arena_new() : NULL;
        restating->is_noted[i] =
            (letter->source && g_str_equal(letter->source->dialect, dialect->name)) ||
            (tries && dialects_fitting(scratch, (DialectSet){&dialect, 1}, letter).count > 0);
        if (restating->is_noted[i])
            note_dialect(restating, dialect);
    }
}

/* NULL when no finding could say the same. */
static const char *place_asked_for(const Term *term, const TermValue *value)
{
    switch (term->kind) {
    case TERM_CONSUMER:
        return "consumer";
    case TERM_PARTITION:
        return "partition";
    case TERM_QUEUE:
        return "queue";
    case TERM_SINCE:
    case TERM_UNTIL:
    case TERM_RECEIVED_SINCE:
    case TERM_RECEIVED_UNTIL:
        return "time";
    case TERM_IS:
        return value->number == IS_UNDECODED ? "body" : NULL;
    default:
        return value->field.text;
    }
}

void restating_add_query(Restating *restating, const Query *query)
{
    TextList *asked = &restating->asked;
    for (const Term *term = query->terms; term != query_terms_end(query); term++) {
        for (size_t i = 0; i < term->value_count; i++) {
            const char *place = place_asked_for(term, &term->values[i]);
            if (place)
                ARENA_APPEND(restating->arena, asked->items, asked->count, place);
        }
    }
}

bool place_is_within(const char *place, const char *outer)
{
    if (!g_str_has_prefix(place, outer))
        return false;
    const char *rest = place + strlen(outer);
    if (strstr(outer, "./"))
        return *rest == '\0' || *rest == '/';
    return *rest == '\0' || (g_str_has_prefix(outer, "header.") && g_str_has_prefix(rest, "./"));
}

bool restating_has(const Restating *restating, const char *place)
{
    for (size_t i = 0; i < restating->asked.count; i++)
        if (place_is_within(restating->asked.items[i], place))
            return true;
    for (size_t i = 0; i < restating->patterns.count; i++)
        if (bytes_match(bytes_of_string(place), restating->patterns.items[i]))
            return true;
    return false;
}

bool restating_has_topic(const Restating *restating, const Topic *topic)
{
    return 2 * topic->echo_count > topic->facts->len || restating_has(restating, topic->place);
}
