/* fuzz/openwire_fuzz.c: any bytes as what an ActiveMQ broker sends. Beyond not crashing, whatever
 * is decoded must be fit to store, and must come back the same after it was sent again. */
#include "broker/activemq/dialects.h"
#include "broker/activemq/openwire/commands.h"
#include "broker/activemq/openwire/frame.h"
#include "fuzz/oracle.h"

static void check_dispatch(Arena *arena, Bytes fields)
{
    Dispatch dispatch;
    if (!dispatch_read(arena, fields, &dispatch))
        return;
    const Letter *letter =
        amq_read_dispatch(arena, &(Interpreter){.broker = "amq"}, &dispatch, "DLQ").letter;
    check_letter(letter);
    check_openwire_round_trip(letter);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Arena) arena = arena_new();
    Bytes input = bytes_of(data, size);
    AmqFrame frame;
    g_assert(frame_split(input, &frame) <= size);

    /* Without its length, so that a change of size leaves a frame that is still read. */
    frame = (AmqFrame){size > 0 ? data[0] : WIRE_NULL, bytes_slice(input, 1, size)};
    Answer answer;
    Greeting greeting;
    if (frame_read_answer(frame, &answer))
        check_text(answer.refusal);
    frame_read_greeting(arena, frame, &greeting);
    frame_is_from_artemis(frame);
    frame_closed_consumer(arena, frame);
    if (frame.type == WIRE_DISPATCH)
        check_dispatch(arena, frame.fields);
    return 0;
}
