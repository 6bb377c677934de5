/* api/grpc/oversize.c: stands in for one function of the gRPC library in the whole process.
 *
 * Each message begins with a prefix that has its size. But gRPC 1.51 takes in the whole message, of
 * up to 4 GiB, before it checks any limit, and its API does not show the prefix. The library calls
 * the function below only to read that prefix (transport/frame_data.cc), and only for a call that
 * is being read. So a message past the limit is swapped there for a stub that holds its size. The
 * call gets the stub at once and is refused, and flow control keeps the rest with the caller.
 *
 * With a gRPC that lacks the function nothing calls this one, and test_connections.py fails. */
#include "api/grpc/oversize.h"

#include <glib.h>
#include <grpc/slice_buffer.h>
#include <stdatomic.h>
#include <string.h>

/* A byte that says whether the message is compressed, and its size in four, highest first. A stub
 * is such a prefix with a first byte of 0, which no protobuf message begins with. */
enum {
    PREFIX_BYTES = 5
};

static atomic_size_t limit = SIZE_MAX;

static void copy_first(const grpc_slice_buffer *pieces, size_t size, uint8_t *out)
{
    g_assert(size <= pieces->length);
    for (const grpc_slice *piece = pieces->slices; size > 0; piece++) {
        size_t taken = MIN(size, GRPC_SLICE_LENGTH(*piece));
        if (taken > 0)
            memcpy(out, GRPC_SLICE_START_PTR(*piece), taken);
        out += taken;
        size -= taken;
    }
}

static size_t announced_size(const uint8_t *prefix)
{
    uint32_t size = 0;
    memcpy(&size, prefix + 1, sizeof size);
    return GUINT32_FROM_BE(size);
}

/* grpc_slice_buffer_copy_first_into_buffer, by its C++ name. */
void oversize_read_prefix(grpc_slice_buffer *received, size_t size, uint8_t *out) __asm__(
    "_Z40grpc_slice_buffer_copy_first_into_bufferP17grpc_slice_buffermPv");

void oversize_read_prefix(grpc_slice_buffer *received, size_t size, uint8_t *out)
{
    copy_first(received, size, out);
    if (size != PREFIX_BYTES || announced_size(out) <= atomic_load(&limit))
        return;
    uint8_t framed_stub[] = {0, 0, 0, 0, PREFIX_BYTES, 0, out[1], out[2], out[3], out[4]};
    grpc_slice_buffer_reset_and_unref(received);
    grpc_slice_buffer_add(received,
                          grpc_slice_from_copied_buffer((char *)framed_stub, sizeof framed_stub));
    memcpy(out, framed_stub, PREFIX_BYTES);
}

void oversize_set_limit(size_t limit_bytes)
{
    atomic_store(&limit, limit_bytes);
}

size_t oversize_message_size(const grpc_byte_buffer *message)
{
    const grpc_slice_buffer *pieces = &message->data.raw.slice_buffer;
    uint8_t stub[PREFIX_BYTES];
    if (pieces->length != sizeof stub)
        return pieces->length;
    copy_first(pieces, sizeof stub, stub);
    return stub[0] == 0 ? announced_size(stub) : pieces->length;
}
