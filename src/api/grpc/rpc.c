/* api/grpc/rpc.c: the batches of gRPC's C core. */
#include "api/grpc/rpc.h"

#include "api/grpc/oversize.h"
#include "api/payload.h"

#include <grpc/byte_buffer_reader.h>

static const RpcKind no_kind = {0};

static void start_batch(Rpc *rpc, const grpc_op *ops, size_t count, RpcTag *tag)
{
    grpc_call_error failure = grpc_call_start_batch(rpc->call, ops, count, tag, NULL);
    if (failure != GRPC_CALL_OK)
        g_error("starting a gRPC batch: %s", grpc_call_error_to_string(failure));
}

static void wait_for_caller(Rpc *rpc)
{
    rpc->give_up_us = clock_steady_us() + RPC_PATIENCE_US;
}

static void on_receive(Rpc *rpc, bool succeeded)
{
    rpc->give_up_us = 0;
    rpc->kind->received(rpc, succeeded && rpc->incoming);
}

static void on_send(Rpc *rpc, bool succeeded G_GNUC_UNUSED)
{
    rpc->give_up_us = 0;
    g_clear_pointer(&rpc->outgoing, grpc_byte_buffer_destroy);
    if (rpc->kind->sent)
        rpc->kind->sent(rpc);
}

static void on_close(Rpc *rpc, bool succeeded)
{
    rpc->is_cancelled = rpc->close_was_cancel || !succeeded;
    if (rpc->is_cancelled && rpc->kind->cancelled)
        rpc->kind->cancelled(rpc);
}

Rpc *rpc_new(void)
{
    Rpc *rpc = g_new0(Rpc, 1);
    grpc_call_details_init(&rpc->details);
    grpc_metadata_array_init(&rpc->metadata);
    rpc->kind = &no_kind;
    rpc->link.data = rpc;
    rpc->on_receive = (RpcTag){rpc, on_receive};
    rpc->on_send = (RpcTag){rpc, on_send};
    rpc->on_finish = (RpcTag){rpc, NULL};
    rpc->on_close = (RpcTag){rpc, on_close};
    return rpc;
}

void rpc_free(Rpc *rpc)
{
    if (rpc->kind->release)
        rpc->kind->release(rpc);
    grpc_byte_buffer_destroy(rpc->incoming);
    grpc_byte_buffer_destroy(rpc->last);
    if (rpc->trailer.name)
        grpc_slice_unref(rpc->trailing.value);
    grpc_call_details_destroy(&rpc->details);
    grpc_metadata_array_destroy(&rpc->metadata);
    g_clear_pointer(&rpc->call, grpc_call_unref);
    g_free(rpc);
}

void rpc_begin(Rpc *rpc)
{
    /* The finish is counted now, so that only this thread ever counts. */
    rpc->events_due = 2;
    grpc_op op = {.op = GRPC_OP_RECV_CLOSE_ON_SERVER,
                  .data.recv_close_on_server.cancelled = &rpc->close_was_cancel};
    start_batch(rpc, &op, 1, &rpc->on_close);
}

bool rpc_complete(RpcTag *tag, bool succeeded)
{
    if (tag->done)
        tag->done(tag->rpc, succeeded);
    return --tag->rpc->events_due == 0;
}

void rpc_tick(Rpc *rpc, int64_t now_us, bool stopping)
{
    int64_t give_up_us = rpc->give_up_us;
    if (give_up_us != 0 && now_us >= give_up_us)
        grpc_call_cancel_with_status(rpc->call, GRPC_STATUS_DEADLINE_EXCEEDED,
                                     "the caller took over 30 s to send or take a message", NULL);
    else if (rpc->kind->tick && !rpc->is_finished)
        rpc->kind->tick(rpc, stopping);
}

static Bytes bytes_of_slice(const grpc_slice *slice)
{
    return bytes_of(GRPC_SLICE_START_PTR(*slice), GRPC_SLICE_LENGTH(*slice));
}

Bytes rpc_path(const Rpc *rpc)
{
    return bytes_of_slice(&rpc->details.method);
}

Bytes rpc_metadata(const Rpc *rpc, const char *key)
{
    for (size_t i = 0; i < rpc->metadata.count; i++)
        if (bytes_is(bytes_of_slice(&rpc->metadata.metadata[i].key), key))
            return bytes_of_slice(&rpc->metadata.metadata[i].value);
    return BYTES("");
}

int64_t rpc_deadline_us(const Rpc *rpc)
{
    gpr_timespec deadline = rpc->details.deadline;
    if (deadline.tv_sec == INT64_MAX)
        return INT64_MAX;
    gpr_timespec left = gpr_time_sub(deadline, gpr_now(deadline.clock_type));
    return clock_steady_us() + MIN(left.tv_sec, INT32_MAX) * SECOND_US + left.tv_nsec / 1000;
}

void rpc_receive(Rpc *rpc)
{
    rpc->events_due++;
    wait_for_caller(rpc);
    grpc_op op = {.op = GRPC_OP_RECV_MESSAGE, .data.recv_message.recv_message = &rpc->incoming};
    start_batch(rpc, &op, 1, &rpc->on_receive);
}

/* Frees the buffer, and gives its bytes in one piece. */
static grpc_slice flatten(grpc_byte_buffer *buffer)
{
    grpc_byte_buffer_reader reader;
    grpc_byte_buffer_reader_init(&reader, buffer);
    const grpc_slice_buffer *pieces = &buffer->data.raw.slice_buffer;
    grpc_slice whole = pieces->count == 1 ? grpc_slice_ref(pieces->slices[0])
                                          : grpc_byte_buffer_reader_readall(&reader);
    grpc_byte_buffer_reader_destroy(&reader);
    grpc_byte_buffer_destroy(buffer);
    return whole;
}

bool rpc_take(Rpc *rpc, Arena *arena, const ProtobufCMessageDescriptor *type, size_t limit,
              void *message_out, size_t *size, Error *err)
{
    if (!payload_check_size(oversize_message_size(rpc->incoming), limit, err)) {
        g_clear_pointer(&rpc->incoming, grpc_byte_buffer_destroy);
        return false;
    }
    bool is_compressed = rpc->incoming->data.raw.compression != GRPC_COMPRESS_NONE;
    grpc_slice whole = flatten(g_steal_pointer(&rpc->incoming));
    Bytes packed = bytes_of_slice(&whole);
    g_autoptr(GByteArray) inflated = is_compressed ? g_byte_array_new() : NULL;
    bool taken = !inflated || payload_inflate(packed, limit, inflated, err);
    if (inflated)
        packed = bytes_of(inflated->data, inflated->len);
    taken = taken && proto_unpack(arena, type, packed, message_out, err);
    if (size)
        *size = packed.len;
    grpc_slice_unref(whole);
    return taken;
}

grpc_byte_buffer *rpc_pack(const void *message)
{
    grpc_slice slice = grpc_slice_malloc(protobuf_c_message_get_packed_size(message));
    protobuf_c_message_pack(message, GRPC_SLICE_START_PTR(slice));
    grpc_byte_buffer *buffer = grpc_raw_byte_buffer_create(&slice, 1);
    grpc_slice_unref(slice);
    return buffer;
}

/* Fills in the operations that send `message`, which may be NULL, and counts them. */
static size_t prepare_send(Rpc *rpc, grpc_byte_buffer *message, grpc_op *ops)
{
    size_t count = 0;
    if (!rpc->has_sent_metadata)
        ops[count++] = (grpc_op){.op = GRPC_OP_SEND_INITIAL_METADATA};
    rpc->has_sent_metadata = true;
    if (message)
        ops[count++] =
            (grpc_op){.op = GRPC_OP_SEND_MESSAGE, .data.send_message.send_message = message};
    wait_for_caller(rpc);
    return count;
}

void rpc_send(Rpc *rpc, const void *message)
{
    grpc_op ops[2];
    rpc->events_due++;
    rpc->outgoing = rpc_pack(message);
    start_batch(rpc, ops, prepare_send(rpc, rpc->outgoing, ops), &rpc->on_send);
}

void rpc_finish(Rpc *rpc, grpc_byte_buffer *message, const Error *err)
{
    g_assert(!rpc->is_finished);
    rpc->is_finished = true;
    rpc->last = message;
    grpc_op ops[3];
    size_t count = prepare_send(rpc, message, ops);
    grpc_slice details = grpc_slice_from_copied_string(err ? err->message : "");
    if (rpc->trailer.name)
        rpc->trailing = (grpc_metadata){.key = grpc_slice_from_static_string(rpc->trailer.name),
                                        .value = grpc_slice_from_copied_string(rpc->trailer.value)};
    ops[count++] = (grpc_op){
        .op = GRPC_OP_SEND_STATUS_FROM_SERVER,
        .data.send_status_from_server = {
            .trailing_metadata_count = rpc->trailer.name ? 1 : 0,
            .trailing_metadata = &rpc->trailing,
            .status = err ? (grpc_status_code)error_status(err->code).grpc_status : GRPC_STATUS_OK,
            .status_details = err ? &details : NULL,
        }};
    /* The gRPC thread may let go of the call before the batch's start has returned here. */
    grpc_call *call = rpc->call;
    grpc_call_ref(call);
    start_batch(rpc, ops, count, &rpc->on_finish);
    grpc_call_unref(call);
    grpc_slice_unref(details);
}
