/* api/handlers/caller.c: telling a client who it is, so that it offers only what will work. */
#include "api/handlers/access_service.h"

#include "access/auth.h"

static const CallerRole caller_roles[] = {
    [ROLE_REPORTER] = CALLER_ROLE__CALLER_ROLE_REPORTER,
    [ROLE_VIEWER] = CALLER_ROLE__CALLER_ROLE_VIEWER,
    [ROLE_OPERATOR] = CALLER_ROLE__CALLER_ROLE_OPERATOR,
    [ROLE_ADMIN] = CALLER_ROLE__CALLER_ROLE_ADMIN,
};

bool handle_get_caller(Call *call, Error *err G_GNUC_UNUSED)
{
    GetCallerResponse *response = call->response;
    response->name = call->actor;
    response->role = caller_roles[call->role];
    response->has_token = call->has_token;
    response->version = DLO_VERSION;
    for (const Method *method = api_methods; method->name; method++)
        if (role_may_call(call->role, method))
            ARENA_APPEND(call->arena, response->methods, response->n_methods,
                         arena_printf(call->arena, "%s/%s", method->service->name, method->name));
    return true;
}
