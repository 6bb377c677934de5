/* watch/rules/trial.c: counts the letters that each rule would take, a page at a time. */
#include "watch/rules/trial.h"

#include "job/pace.h"
#include "search/page.h"
#include "watch/rules/verdict.h"

enum {
    TRIED_RULES_MAX = 1000,
    TRIED_BYTES_MAX = 8 << 20,
};

typedef struct {
    const Query *query;
    SendConfig send; /* Its `max_age_us` is 0 when the rule sends nothing. */
    RuleTrial *trial;
} Contender;

static bool read_contenders(Reader *reader, Rule *const *rules, size_t count,
                            TestRulesResponse *response, Contender **out, Error *err)
{
    *out = ARENA_NEW(reader->arena, Contender, count);
    for (size_t i = 0; i < count; i++) {
        const Rule *rule = rules[i];
        Contender *contender = &(*out)[i];
        if (!arrival_query_parse(reader->arena, rule->match, &reader->config->keys,
                                 &contender->query, err) ||
            !reader_check_query(reader, contender->query, err) ||
            (rule->max_age &&
             !span_read("max_age", rule->max_age, &contender->send.max_age_us, err)))
            return error_wrap(err, "rules[%zu]", i);
        contender->send.undated = rule->undated;
        contender->trial = PROTO_NEW(reader->arena, rule_trial);
        contender->trial->name = rule->name;
        ARENA_APPEND(reader->arena, response->trials, response->n_trials, contender->trial);
    }
    return true;
}

static void try_letter(Arena *arena, const TestRulesResponse *response, const Contender *contenders,
                       const Letter *letter, int64_t now_us)
{
    bool is_taken = false;
    for (size_t i = 0; i < response->n_trials; i++) {
        RuleTrial *trial = contenders[i].trial;
        const SendConfig *send = &contenders[i].send;
        if (!query_matches(contenders[i].query, letter))
            continue;
        trial->shadowed_count += is_taken;
        if (is_taken)
            continue;
        is_taken = true;
        if (trial->match_count++ == 0)
            trial->example_id = arena_strdup(arena, letter->id);
        trial->open_count += letter->state == STATE__STATE_OPEN;
        trial->too_old_count += send->max_age_us > 0 && letter_is_too_old(send, letter, now_us);
    }
}

bool rules_try(Reader *reader, const TestRulesRequest *request, Rule *const *rules, size_t count,
               TestRulesResponse *out, Error *err)
{
    Contender *contenders = NULL;
    Page page;
    if (request->n_rules > TRIED_RULES_MAX)
        return error_set(err, ERROR_TOO_LARGE, "rules: at most %d", TRIED_RULES_MAX);
    if (!read_contenders(reader, rules, count, out, &contenders, err) ||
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
        try_letter(reader->arena, out, contenders, found.letters[i], page.now_us);
    }
    out->letter_count = found.count;
    out->next_page_token = page_next_token(reader->arena, &page);
    return reader_archived_months(reader, page.search.query, &out->archived_months,
                                  &out->n_archived_months, err);
}
