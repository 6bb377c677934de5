/* cli/client/client.h: unary gRPC calls to the server that the flags name. */
#pragma once
#include "access/oidc/offer.h"
#include "cli/command.h"
#include "protobuf/proto.h"

/* Connects on first use. `*response_out` points into `arena`. A server that cannot be reached is
 * ERROR_UNAVAILABLE; a connection that broke during the call is ERROR_IN_DOUBT. During a
 * Progress it fails after Ctrl-C. Without --token it uses the saved login, if the server asks. */
MUST_USE bool client_call(Cli *cli, const ProtobufCServiceDescriptor *service, const char *method,
                          const void *request, Arena *arena, void *response_out, Error *err);
/* Asks where to sign on. It must be the first call. Neither it nor a later one sends --token. */
MUST_USE bool client_ask_offer(Cli *cli, Offer *out, Error *err);
void client_close(Client *client);
