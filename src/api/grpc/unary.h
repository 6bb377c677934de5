/* api/grpc/unary.h: the table of methods, served over gRPC. Only for the gRPC thread. */
#pragma once
#include "api/grpc/rpc.h"
#include "api/port.h"

typedef struct UnaryService UnaryService;

UnaryService *unary_service_new(const PortContext *context);
void unary_service_free(UnaryService *service);

/* Takes any call, and refuses it when the table has no such method. */
void unary_serve(UnaryService *service, Rpc *rpc);
/* Starts reading the requests that there is room for. */
void unary_admit(UnaryService *service, int64_t now_us);
