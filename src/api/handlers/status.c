/* api/handlers/status.c: answers from the store, so that all replicas agree. */
#include "api/handlers/status_service.h"

#include "api/services.h"
#include "store/intake/drains.h"

bool handle_list_drains(Call *call, Error *err)
{
    ListDrainsResponse *response = call->response;
    g_autoptr(Db) db = NULL;
    return call_acquire_db(call, &db, err) &&
           drains_list(db, call->services->config, call->arena, &response->drains,
                       &response->n_drains, err);
}
