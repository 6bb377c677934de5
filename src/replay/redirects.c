/* replay/redirects.c: matches letters against redirects, and checks where those lead. */
#include "replay/redirects.h"

#include "protobuf/proto.h"

FirstMatch redirect_find(const Config *config, TargetOverride chosen, const Letter *letter)
{
    size_t count = config->redirects.count;
    if (count == 0 || *chosen.queue || chosen.is_return)
        return (FirstMatch){.truth = TRUTH_NO};
    g_autoptr(Arena) arena = arena_new();
    const Query **queries = ARENA_NEW(arena, const Query *, count);
    for (size_t i = 0; i < count; i++)
        queries[i] = config->redirects.items[i].query;

    /* `queue:` means the queue that the letter would go to without a redirect. */
    Letter placed = *letter;
    Origin origin = *letter->origin;
    const char *configured = route_chosen_queue(config, chosen, letter, arena);
    origin.queue = configured ? configured : origin.queue;
    placed.origin = &origin;
    g_auto(BodyView) view = query_view(queries[0], &placed);
    return query_first_match(queries, count, &view, NULL);
}

TargetOverride redirect_override(TargetOverride chosen, const char *broker, const char *to)
{
    chosen.broker = *chosen.broker || !broker ? chosen.broker : broker;
    chosen.queue = to;
    chosen.is_redirect = true;
    return chosen;
}

static bool has_term(const Query *query, TermKind kind)
{
    for (size_t i = 0; i < query->term_count; i++)
        if (query->terms[i].kind == kind)
            return true;
    return false;
}

bool redirect_reads_origin(const RedirectConfig *redirect)
{
    return has_term(redirect->query, TERM_QUEUE);
}

bool redirects_read_traces(const Config *config)
{
    static const TermKind kinds[] = {TERM_TYPE, TERM_CODE, TERM_MENTIONS, TERM_TEXT};
    for (size_t i = 0; i < config->redirects.count; i++)
        for (size_t j = 0; j < G_N_ELEMENTS(kinds); j++)
            if (has_term(config->redirects.items[i].query, kinds[j]))
                return true;
    return false;
}

bool redirect_may_use(const RedirectConfig *redirect, const BrokerConfig *broker)
{
    if (redirect->broker)
        return g_str_equal(redirect->broker, broker->name);
    Origin origin = ORIGIN__INIT;
    Letter letter = LETTER__INIT;
    origin.broker = broker->name;
    letter.origin = &origin;
    const Query *query = redirect->query;
    for (const Term *term = query->terms; term != query_terms_end(query); term++)
        if (term->kind == TERM_BROKER && !term_matches(query, term, &letter))
            return false;
    return true;
}

static bool check_redirect(const Config *config, const RedirectConfig *redirect, Error *err)
{
    size_t allowed = 0;
    size_t refused = 0;
    for (size_t i = 0; i < config->brokers.count; i++) {
        const BrokerConfig *broker = &config->brokers.items[i];
        if (!redirect_may_use(redirect, broker))
            continue;
        TargetOverride target = {.broker = broker->name, .queue = redirect->to};
        if (target_override_check(config, target, "", err))
            allowed++;
        else if (route_is_drained(broker, redirect->to))
            return false;
        else
            refused++;
    }
    return allowed > 0 || refused == 0;
}

bool redirects_check(const Config *config, Error *err)
{
    for (size_t i = 0; i < config->redirects.count; i++)
        if (!check_redirect(config, &config->redirects.items[i], err))
            return error_wrap(err, "redirects[%zu]", i);
    return true;
}
