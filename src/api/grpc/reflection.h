/* api/grpc/reflection.h: server reflection, v1 and v1alpha, open to every caller. */
#pragma once
#include "api/grpc/rpc.h"

/* The proto files that the binary carries. */
typedef struct Reflection Reflection;
Reflection *reflection_new(Arena *arena);

/* False when the call is not for this service. */
bool reflection_serve(Reflection *reflection, Rpc *rpc);
