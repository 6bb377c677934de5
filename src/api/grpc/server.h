/* api/grpc/server.h: the gRPC port. */
#pragma once
#include "api/port.h"

typedef struct RpcServer RpcServer;

/* Puts the port that it got into `address`. */
MUST_USE bool rpc_server_start(const PortContext *context, Address *address, RpcServer **out,
                               Error *err);
/* Takes no more calls, and cancels those that outlast the grace. Does not wait. */
void rpc_server_drain(RpcServer *server);
/* Drains, and waits until every call has been answered. */
void rpc_server_stop(RpcServer *server);
