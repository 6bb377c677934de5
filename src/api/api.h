/* api/api.h: the gRPC and HTTP ports. */
#pragma once
#include "api/services.h"

typedef struct Api Api;

/* Listens on the configured addresses, and logs them. `services` must outlive the Api. */
MUST_USE bool api_start(const Services *services, Api **out, Error *err);
/* Stops taking calls and waits for those in flight, which are cancelled after a few seconds.
 * Call it before ingest_stop. */
void api_stop(Api *api);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Api, api_stop)
