/* support/openwire.c: a send command, wrapped as a dispatch. */
#include "support/openwire.h"

#include "broker/activemq/openwire/commands.h"

Bytes test_dispatch_of(Arena *arena, const Message *message)
{
    const Destination queue = {WIRE_QUEUE, BYTES("DLQ")};
    g_autoptr(GString) send = g_string_new(NULL);
    command_send(&(Outbox){.bytes = send, .connection_id = "ID:test:1"}, 7, queue, (Destination){0},
                 message);

    g_autoptr(GString) dispatch = g_string_new(NULL);
    wire_put_nulls(dispatch, 6); /* The command's head, and the consumer. */
    destination_put(dispatch, queue);
    wire_put_flag(dispatch, true);
    wire_put(dispatch, bytes_of(send->str + 4, send->len - 4));
    wire_put_number(dispatch, 4, 0);
    return bytes_copy(arena, bytes_of(dispatch->str, dispatch->len));
}
