/* fuzz/openwire_fuzz.c: any bytes as what an ActiveMQ broker sends. Beyond not crashing, whatever
 * is decoded must be fit to store, and must come back the same after it was sent again. */
#include "broker/activemq/activemq.h"
#include "broker/activemq/commands.h"
#include "broker/activemq/dialects.h"
#include "broker/activemq/frame.h"
#include "broker/activemq/outgoing.h"
#include "support/openwire.h"

static void check_round_trip(Arena *arena, const Letter *letter)
{
    TextList losses = {0};
    const BrokerConfig broker = {.name = "amq"};
    Parcel parcel = {.letter = letter};
    parcel.message = activemq_driver.prepare(arena, &broker, letter, &losses);
    Message *sent = outgoing_message(arena, &parcel, false);
    if (outgoing_fault(sent))
        return;

    Dispatch again;
    g_assert(dispatch_read(arena, test_dispatch_of(arena, sent), &again));
    g_assert(again.message->jms->kind == sent->jms->kind);
    g_assert(again.message->n_headers == sent->n_headers);
    for (size_t i = 0; i < sent->n_headers; i++)
        g_assert(bytes_equal(proto_pack(arena, again.message->headers[i]),
                             proto_pack(arena, sent->headers[i])));
    g_assert(bytes_equal(again.message->correlation_id, sent->correlation_id));
    g_assert(bytes_equal(message_body(again.message), message_body(sent)));
}

static void check_dispatch(Arena *arena, Bytes fields)
{
    Dispatch dispatch;
    Error err;
    if (!dispatch_read(arena, fields, &dispatch))
        return;
    const Letter *letter = amq_interpret(arena, &dispatch, "amq", "DLQ").letter;
    g_assert(proto_check(letter, &err) && headers_check(letter->message, &err));
    check_round_trip(arena, letter);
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
        g_assert(g_utf8_validate(answer.refusal, -1, NULL));
    frame_read_greeting(arena, frame, &greeting);
    frame_is_from_artemis(frame);
    frame_closes_consumer(arena, frame);
    if (frame.type == WIRE_DISPATCH)
        check_dispatch(arena, frame.fields);
    return 0;
}
