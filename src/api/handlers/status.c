/* api/handlers/status.c: the caller, this replica, the drains and the rules. */
#include "api/handlers/handlers.h"

#include "access/shared_answers.h"
#include "api/exchange.h"
#include "api/services.h"
#include "store/intake/drains.h"
#include "store/watch/rules.h"
#include "watch/rules/list.h"
#include "watch/rules/trial.h"

static const CallerRole caller_roles[] = {
    [ROLE_REPORTER] = CALLER_ROLE__CALLER_ROLE_REPORTER,
    [ROLE_VIEWER] = CALLER_ROLE__CALLER_ROLE_VIEWER,
    [ROLE_SUPPORT] = CALLER_ROLE__CALLER_ROLE_SUPPORT,
    [ROLE_OPERATOR] = CALLER_ROLE__CALLER_ROLE_OPERATOR,
    [ROLE_ADMIN] = CALLER_ROLE__CALLER_ROLE_ADMIN,
};

/* Tells a client who it is, so that it offers only what will work. */
bool handle_get_caller(Call *call, Error *err G_GNUC_UNUSED)
{
    const Caller *caller = &call->reader.caller;
    GetCallerResponse *response = call->response;
    response->name = caller->actor;
    response->role = caller_roles[caller->role];
    response->has_token = caller->has_token;
    response->version = DLO_VERSION;
    if (caller->scope) {
        response->teams = caller->scope->teams.items;
        response->n_teams = caller->scope->teams.count;
    }
    for (const Method *method = api_methods; method->name; method++)
        if (role_may_call(caller->role, method->role) &&
            !(caller->scope && method->rules & WHOLE_STORE))
            ARENA_APPEND(call->arena, response->methods, response->n_methods,
                         arena_printf(call->arena, "%s/%s", method->service->name, method->name));
    return true;
}

bool handle_get_status(Call *call, Error *err G_GNUC_UNUSED)
{
    const Services *services = call->services;
    GetStatusResponse *response = call->response;
    Error problem;
    response->ready = readiness_check(services->readiness, &problem);
    if (!response->ready)
        response->problem = arena_strdup(call->arena, problem.message);
    if (!live_config_check_reload(services->live, &problem))
        response->reload_error = bytes_to_text(call->arena, bytes_of_string(problem.message));
    const HeldConfig *held = ((Exchange *)call)->held;
    response->config_time = timestamp_new(call->arena, held->loaded_at_us);
    response->restart_keys = held->restart_keys.items;
    response->n_restart_keys = held->restart_keys.count;
    scope_trim_status(call->reader.caller.scope, response);
    return true;
}

/* Answers from the store, so that all replicas agree. */
bool handle_list_drains(Call *call, Error *err)
{
    ListDrainsResponse *response = call->response;
    if (!reader_connect(&call->reader, err) ||
        !drains_list(call->reader.db, call->reader.config, call->arena, &response->drains,
                     &response->n_drains, err))
        return false;
    scope_trim_drains(call->reader.caller.scope, call->reader.config, response);
    return true;
}

static Rule **current_rules(Call *call, size_t *count)
{
    *count = call->reader.config->rules.count;
    return rules_describe(call->arena, &call->reader.config->rules);
}

bool handle_list_rules(Call *call, Error *err)
{
    ListRulesResponse *response = call->response;
    response->rules = current_rules(call, &response->n_rules);
    scope_trim_rules(call->reader.caller.scope, call->reader.config, response);
    return reader_connect(&call->reader, err) &&
           rules_read_progress(call->reader.db, response->rules, response->n_rules, call->arena,
                               err);
}

bool handle_test_rules(Call *call, Error *err)
{
    const TestRulesRequest *request = call->request;
    size_t count = request->n_rules;
    Rule **rules = count > 0 ? request->rules : current_rules(call, &count);
    if (!rules_try(&call->reader, request, rules, count, call->response, err))
        return false;
    if (request->n_rules == 0)
        scope_trim_trials(call->reader.caller.scope, call->reader.config, call->response);
    return true;
}
