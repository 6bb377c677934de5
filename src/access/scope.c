/* access/scope.c: matching origins against the patterns of teams. */
#include "access/scope.h"

#include "letter/cause/queue_group.h"

#include <string.h>

const Scope *scope_of_teams(Arena *arena, const TeamList *teams, TextList names)
{
    if (names.count == 0)
        return NULL;
    Scope *scope = ARENA_NEW(arena, Scope, 1);
    for (size_t t = 0; t < names.count; t++) {
        const TeamConfig *team = team_find(teams, names.items[t]);
        ARENA_APPEND(arena, scope->teams.items, scope->teams.count,
                     arena_strdup(arena, names.items[t]));
        for (size_t i = 0; team && i < team->origins.count; i++) {
            char *broker = arena_strdup(arena, team->origins.items[i]);
            char *slash = strchr(broker, '/');
            g_assert(slash);
            *slash = '\0';
            OriginPattern pattern = {broker, slash + 1};
            ARENA_APPEND(arena, scope->patterns, scope->count, pattern);
        }
    }
    return scope;
}

const Scope *scope_of_all_teams(Arena *arena, const TeamList *teams)
{
    TextList names = {0};
    for (size_t i = 0; i < teams->count; i++)
        ARENA_APPEND(arena, names.items, names.count, teams->items[i].name);
    return scope_of_teams(arena, teams, names);
}

const char *scope_describe(Arena *arena, const Scope *scope)
{
    g_autoptr(GString) text = g_string_new(scope->teams.count == 1 ? "the team" : "the teams");
    for (size_t i = 0; i < scope->teams.count; i++)
        g_string_append_printf(text, "%s %s", i > 0 ? "," : "", scope->teams.items[i]);
    return arena_strdup(arena, text->str);
}

static bool has_pattern_for(const Scope *scope, Bytes broker, Bytes queue)
{
    for (size_t i = 0; i < scope->count; i++)
        if (bytes_match(queue, scope->patterns[i].queue) &&
            bytes_match(broker, scope->patterns[i].broker))
            return true;
    return false;
}

bool scope_owns(const Scope *scope, const char *broker, const char *queue)
{
    if (!scope)
        return true;
    g_autoptr(Arena) arena = arena_new();
    return has_pattern_for(scope, bytes_of_string(broker),
                           bytes_of_string(queue_group(arena, queue)));
}

Truth scope_owns_letter(const Scope *scope, const Letter *letter)
{
    const char *queue = letter->origin->queue;
    if (*queue == '\0' && letter->source)
        queue = letter->source->queue;
    bool is_owned = scope_owns(scope, letter->origin->broker, queue);
    return is_owned || *queue != '\0' ? truth_of(is_owned) : TRUTH_UNKNOWN;
}

bool scope_owns_cause(const Scope *scope, const Cause *cause)
{
    return scope_owns(scope, cause->origin->broker,
                      *cause->origin->queue ? cause->origin->queue : cause->found_in);
}

bool scope_owns_target(const Scope *scope, const char *broker, const char *queue)
{
    /* On Artemis, ADDRESS::QUEUE names the queue at its end. */
    const char *inner = strstr(queue, "::");
    return scope_owns(scope, broker, queue) && (!inner || scope_owns(scope, broker, inner + 2));
}

bool scope_knows_broker(const Scope *scope, const char *broker)
{
    for (size_t i = 0; scope && i < scope->count; i++)
        if (bytes_match(bytes_of_string(broker), scope->patterns[i].broker))
            return true;
    return !scope;
}

static const Term *naming_term(const Query *query, TermKind kind)
{
    for (const Term *term = query->terms; term != query_terms_end(query); term++)
        if (term->kind == kind && !term->negated && term_is_plain(term))
            return term;
    return NULL;
}

/* A `*` in the query is taken for a character, which only a `*` of the team's can match. */
static bool has_patterns_for(const Scope *scope, Bytes broker, const Term *queues)
{
    for (size_t i = 0; i < (queues ? queues->value_count : 1); i++)
        if (!has_pattern_for(scope, broker, queues ? queues->values[i].text : BYTES("*")))
            return false;
    return true;
}

bool scope_confines(const Scope *scope, const Config *config, const Query *query)
{
    if (!scope)
        return true;
    const Term *queues = naming_term(query, TERM_QUEUE);
    const Term *brokers = naming_term(query, TERM_BROKER);
    size_t count = brokers ? brokers->value_count : config->brokers.count;
    for (size_t i = 0; i < count; i++) {
        Bytes broker =
            brokers ? brokers->values[i].text : bytes_of_string(config->brokers.items[i].name);
        if (!has_patterns_for(scope, broker, queues))
            return false;
    }
    /* With no brokers in the config, letters have whichever their reporters name. */
    for (size_t i = 0; count == 0 && i < scope->count; i++)
        if (has_patterns_for(scope, bytes_of_string(scope->patterns[i].broker), queues))
            return true;
    return count > 0;
}

bool scope_require(const Scope *scope, const char *field, const char *broker, const char *queue,
                   Error *err)
{
    if (scope_owns_target(scope, broker, queue))
        return true;
    g_autoptr(Arena) arena = arena_new();
    return error_set(err, ERROR_FORBIDDEN, "%s: %.100s %s%.60s does not belong to %s", field, queue,
                     *broker ? "on " : "with no broker", broker, scope_describe(arena, scope));
}
