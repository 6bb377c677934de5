/* api/handlers/rules.c: listing rules, and trying them on stored letters. */
#include "api/handlers/watch_service.h"

#include "api/paged_search.h"
#include "api/services.h"
#include "job/pace.h"
#include "store/watch/rules.h"
#include "watch/rules/list.h"
#include "watch/rules/verdict.h"

enum {
    TRIED_RULES_MAX = 1000,
    TRIED_BYTES_MAX = 8 << 20,
};

static Rule **current_rules(Call *call, size_t *count)
{
    g_autoptr(HeldConfig) held = live_config_hold(call->services->live);
    *count = held->config->rules.count;
    return rules_describe(call->arena, &held->config->rules);
}

bool handle_list_rules(Call *call, Error *err)
{
    ListRulesResponse *response = call->response;
    response->rules = current_rules(call, &response->n_rules);
    g_autoptr(Db) db = NULL;
    return call_acquire_db(call, &db, err) &&
           rules_read_progress(db, response->rules, response->n_rules, call->arena, err);
}

typedef struct {
    const Query *query;
    SendConfig send; /* Its `max_age_us` is 0 when the rule sends nothing. */
    RuleTrial *trial;
} Contender;

static bool read_contenders(Call *call, Contender **out, Error *err)
{
    const TestRulesRequest *request = call->request;
    TestRulesResponse *response = call->response;
    size_t count = request->n_rules;
    if (count > TRIED_RULES_MAX)
        return error_set(err, ERROR_TOO_LARGE, "rules: at most %d", TRIED_RULES_MAX);
    Rule **rules = count > 0 ? request->rules : current_rules(call, &count);
    *out = ARENA_NEW(call->arena, Contender, count);
    for (size_t i = 0; i < count; i++) {
        const Rule *rule = rules[i];
        Contender *contender = &(*out)[i];
        if (!arrival_query_parse(call->arena, rule->match, &call->services->config->keys,
                                 &contender->query, err) ||
            (rule->max_age &&
             !span_read("max_age", rule->max_age, &contender->send.max_age_us, err)))
            return error_wrap(err, "rules[%zu]", i);
        contender->send.undated = rule->undated;
        contender->trial = PROTO_NEW(call->arena, rule_trial);
        contender->trial->name = rule->name;
        ARENA_APPEND(call->arena, response->trials, response->n_trials, contender->trial);
    }
    return true;
}

static void try_letter(Call *call, const Contender *contenders, const Letter *letter,
                       int64_t now_us)
{
    const TestRulesResponse *response = call->response;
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
            trial->example_id = arena_strdup(call->arena, letter->id);
        trial->open_count += letter->state == STATE__STATE_OPEN;
        trial->too_old_count += send->max_age_us > 0 && letter_is_too_old(send, letter, now_us);
    }
}

bool handle_test_rules(Call *call, Error *err)
{
    const TestRulesRequest *request = call->request;
    TestRulesResponse *response = call->response;
    Contender *contenders = NULL;
    PagedSearch paged;
    if (!read_contenders(call, &contenders, err) ||
        !paged_search_open(call, request->query, request->page_token, &paged, err))
        return false;
    paged.search.whole = true;
    g_autoptr(Arena) scratch = arena_new();
    g_autoptr(Db) db = NULL;
    Found found;
    if (!call_acquire_db(call, &db, err) ||
        !search_step(db, &paged.search, PAGE_SIZE_MAX, TRIED_BYTES_MAX, scratch, &found, err))
        return false;
    for (size_t i = 0; i < found.count; i++) {
        if (!call_is_wanted(call, err))
            return false;
        try_letter(call, contenders, found.letters[i], paged.token.now_us);
    }
    response->letter_count = found.count;
    response->next_page_token = paged_search_next_token(call, &paged);
    return search_archived_months(db, paged.search.query, call->arena, &response->archived_months,
                                  &response->n_archived_months, err);
}
