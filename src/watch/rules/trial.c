/* watch/rules/trial.c: counts the letters that each rule would take, a page at a time. */
#include "watch/rules/trial.h"

#include "job/pace.h"
#include "letter/query/first_match.h"
#include "search/page.h"
#include "watch/rules/verdict.h"

enum {
    TRIED_RULES_MAX = 1000,
    TRIED_BYTES_MAX = 8 << 20,
};

/* One of each for every trial of the response. */
typedef struct {
    const Query **queries;
    SendConfig *sends; /* `max_age_us` is 0 when the rule sends nothing. */
} Contenders;

static bool read_contenders(Reader *reader, Rule *const *rules, size_t count, bool checks_names,
                            TestRulesResponse *response, Contenders *out, Error *err)
{
    *out = (Contenders){ARENA_NEW(reader->arena, const Query *, count),
                        ARENA_NEW(reader->arena, SendConfig, count)};
    for (size_t i = 0; i < count; i++) {
        const Rule *rule = rules[i];
        if (!arrival_query_parse(reader->arena, rule->match, &reader->config->keys,
                                 &out->queries[i], err) ||
            (checks_names && !reader_check_query(reader, out->queries[i], err)) ||
            (rule->max_age && !span_read("max_age", rule->max_age, &out->sends[i].max_age_us, err)))
            return error_wrap(err, "rules[%zu]", i);
        out->sends[i].undated = rule->undated;
        RuleTrial *trial = PROTO_NEW(reader->arena, rule_trial);
        trial->name = rule->name;
        ARENA_APPEND(reader->arena, response->trials, response->n_trials, trial);
    }
    return true;
}

static void try_letter(Reader *reader, const TestRulesResponse *response, Contenders contenders,
                       const Letter *letter, int64_t now_us)
{
    g_auto(BodyView) view = {&reader->config->decoders, letter, .may_wait = true};
    FirstMatch first = query_first_match(contenders.queries, response->n_trials, &view, NULL);
    if (first.truth == TRUTH_NO)
        return;
    for (size_t i = first.index + 1; i < response->n_trials; i++)
        response->trials[i]->shadowed_count +=
            query_decide(contenders.queries[i], &view) == TRUTH_YES;
    RuleTrial *trial = response->trials[first.index];
    const SendConfig *send = &contenders.sends[first.index];
    trial->unknown_count += first.truth == TRUTH_UNKNOWN;
    if (first.truth == TRUTH_UNKNOWN)
        return;
    if (trial->match_count++ == 0)
        trial->example_id = arena_strdup(reader->arena, letter->id);
    trial->open_count += letter->state == STATE__STATE_OPEN;
    trial->too_old_count += send->max_age_us > 0 && letter_is_too_old(send, letter, now_us);
}

bool rules_try(Reader *reader, const TestRulesRequest *request, Rule *const *rules, size_t count,
               TestRulesResponse *out, Error *err)
{
    Contenders contenders;
    Page page;
    if (request->n_rules > TRIED_RULES_MAX)
        return error_set(err, ERROR_TOO_LARGE, "rules: at most %d", TRIED_RULES_MAX);
    /* The server's own rules may name other teams' brokers. */
    bool checks_names = request->n_rules > 0 || !reader->caller.scope;
    if (!read_contenders(reader, rules, count, checks_names, out, &contenders, err) ||
        !page_open_search(reader, request->query, PAGE_SIZE_MAX, request->page_token, &page, err))
        return false;
    page.search.whole = true;
    g_autoptr(Arena) scratch = arena_new();
    Found found;
    if (!reader_search(reader, &page.search, page.size, TRIED_BYTES_MAX, scratch, &found, err))
        return false;
    for (size_t i = 0; i < found.count; i++) {
        if (!reader_is_wanted(reader, err))
            return false;
        try_letter(reader, out, contenders, found.letters[i], page.now_us);
    }
    out->unknown_count = page.search.unknown_count;
    out->letter_count = found.count;
    out->next_page_token = page_next_token(reader->arena, &page);
    return reader_archived_months(reader, page.search.query, &out->archived_months,
                                  &out->n_archived_months, err);
}
