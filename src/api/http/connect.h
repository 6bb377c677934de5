/* api/http/connect.h: the table of methods, served by the Connect protocol. A call belongs to its
 * connection's thread. */
#pragma once
#include "api/http/reply.h"
#include "api/port.h"

typedef struct ConnectService ConnectService; /* Shared by all threads. */
typedef struct ConnectCall ConnectCall;

ConnectService *connect_service_new(const PortContext *context);
void connect_service_free(ConnectService *service);

/* Judges a POST by its headers. NULL, with the answer in `refusal`, when its body is not wanted. */
ConnectCall *connect_begin(ConnectService *service, struct MHD_Connection *connection, Arena *arena,
                           const char *path, HttpReply *refusal);
/* False once the call is sure to be refused, and the rest of the body is being dropped. */
bool connect_receive(ConnectCall *call, Bytes part);
/* After the whole body. Waits for the handler, and cancels it when the client leaves `socket`. */
HttpReply connect_run(ConnectCall *call, int socket);
void connect_end(ConnectCall *call);
