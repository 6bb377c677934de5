/* cli/client/channel.h: the gRPC channel that the connection flags describe. */
#pragma once
#include "cli/command.h"

#include <grpc/grpc.h>

/* HOST:PORT from --server, with the defaults filled in. */
MUST_USE bool channel_address(const Cli *cli, const char **address, Error *err);
bool channel_uses_tls(const Cli *cli);
/* Needs grpc_init. It connects with the first call. */
MUST_USE bool channel_open(const Cli *cli, const char *address, grpc_channel **out, Error *err);
