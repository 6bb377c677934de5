/* support/pulsar.c: written by the code that writes a replay's frames. */
#include "support/pulsar.h"

#include "base/wire.h"

Bytes test_pulsar_frame(Arena *arena, const PulsarMetadata *metadata, Bytes payload)
{
    PulsarDispatch dispatch = PULSAR_DISPATCH__INIT;
    dispatch.id = PROTO_NEW(arena, pulsar_entry_id);
    g_autoptr(GString) frame = g_string_new(NULL);
    pulsar_frame_put_entry(frame, PULSAR_COMMAND__TYPE__MESSAGE, &dispatch, metadata, payload);
    return bytes_copy(arena, bytes_of(frame->str, frame->len));
}

Bytes test_pulsar_entry(Arena *arena, const PulsarMetadata *metadata, Bytes payload)
{
    WireReader in = {.rest = test_pulsar_frame(arena, metadata, payload)};
    wire_read(&in, 4);
    wire_read_sized(&in, 4);
    return in.rest;
}
