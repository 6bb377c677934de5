/* api/grpc/health.h: grpc.health.v1, open to every caller. */
#pragma once
#include "api/grpc/rpc.h"
#include "api/readiness.h"

/* False when the call is not for this service. */
bool health_serve(Readiness *readiness, Rpc *rpc);
