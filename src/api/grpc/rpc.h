/* api/grpc/rpc.h: one gRPC call of any shape, from its arrival until nothing refers to it.
 * Everything here happens on the gRPC thread, except where it says otherwise. */
#pragma once
#include "base/clock.h"
#include "base/lists.h"
#include "protobuf/proto.h"

#include <grpc/grpc.h>
#include <stdatomic.h>

/* How long a message may take to arrive, or to be taken. */
#define RPC_PATIENCE_US (30 * SECOND_US)

typedef struct Rpc Rpc;

/* The tag of a batch on the completion queue. */
typedef struct {
    Rpc *rpc;
    void (*done)(Rpc *rpc, bool succeeded);
} RpcTag;

/* What a kind of call does. Any may be NULL. */
typedef struct {
    /* After rpc_receive. `has_message` is false when the caller has no more to send, or is gone. */
    void (*received)(Rpc *rpc, bool has_message);
    void (*sent)(Rpc *rpc); /* After rpc_send. */
    void (*cancelled)(Rpc *rpc);
    void (*tick)(Rpc *rpc, bool stopping); /* Several times a second, until it is finished. */
    void (*release)(Rpc *rpc);
} RpcKind;

struct Rpc {
    grpc_call *call;
    grpc_call_details details;
    grpc_metadata_array metadata;
    const RpcKind *kind;
    void *state; /* The kind's own. */
    GList link;  /* In the server's list. */
    bool is_cancelled;
    Option trailer; /* Sent with the status if it has a name. The name is a literal. */

    /* The rest is private. */
    RpcTag on_receive, on_send, on_finish, on_close;
    grpc_byte_buffer *incoming, *outgoing, *last;
    grpc_metadata trailing;
    int close_was_cancel;
    bool has_sent_metadata;
    unsigned events_due;
    atomic_bool is_finished;
    _Atomic int64_t give_up_us; /* When to stop waiting for the caller; 0 when not waiting. */
};

/* Ready for grpc_server_request_call. */
Rpc *rpc_new(void);
void rpc_free(Rpc *rpc);
/* Every call that begins must be finished, even a cancelled one. */
void rpc_begin(Rpc *rpc);
/* Handles one event. True when it was the call's last. */
bool rpc_complete(RpcTag *tag, bool succeeded);
void rpc_tick(Rpc *rpc, int64_t now_us, bool stopping);

Bytes rpc_path(const Rpc *rpc);
/* Empty when it was not sent. */
Bytes rpc_metadata(const Rpc *rpc, const char *key);
/* On the steady clock; INT64_MAX for none. */
int64_t rpc_deadline_us(const Rpc *rpc);

void rpc_receive(Rpc *rpc);
/* Unpacks what was received, and frees its bytes. `size` may be NULL. */
MUST_USE bool rpc_take(Rpc *rpc, Arena *arena, const ProtobufCMessageDescriptor *type, size_t limit,
                       void *message_out, size_t *size, Error *err);
void rpc_send(Rpc *rpc, const void *message);
/* Ends the call with `message`, `err` or neither. From any thread; `rpc` may be gone afterwards. */
void rpc_finish(Rpc *rpc, grpc_byte_buffer *message, const Error *err);
grpc_byte_buffer *rpc_pack(const void *message);
