/* fuzz/pulsar_batch_fuzz.c: any bytes as an entry of a Pulsar topic. Beyond not crashing, it must
 * give letters that are fit to store, and one that cannot be unpacked must keep its bytes. */
#include "broker/pulsar/drain/contents.h"
#include "broker/pulsar/pulsar.h"
#include "fuzz/oracle.h"

enum {
    /* A few compressed bytes can hold thousands that are all alike. */
    LETTERS_CHECKED = 20
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_auto(PulsarContents) contents =
        pulsar_contents_open(pulsar_parcel_new(1, (PulsarPlace){0}, bytes_of(data, size)));
    g_assert(contents.count >= 1 && (!contents.defect || contents.count == 1));
    while (contents.taken < MIN(contents.count, LETTERS_CHECKED)) {
        g_autoptr(Arena) arena = arena_new();
        Letter *letter = letter_new(arena);
        letter->source = PROTO_NEW(arena, source);
        letter->source->broker = "bus";
        letter->source->queue = "persistent://public/default/orders-billing-DLQ";
        letter->message = pulsar_contents_next(&contents, arena);
        g_assert(letter->message->body.len <= PULSAR_PAYLOAD_BYTES_MAX);
        if (contents.defect)
            g_assert(bytes_equal(letter->message->body, contents.parcel->entry.payload));
        Interpreter interpreter = broker_interpreter(
            arena, &pulsar_driver, &(BrokerConfig){.name = "bus"}, NULL, (QueueLookup){0});
        pulsar_driver.interpret(arena, &interpreter, letter);
        check_letter(letter);
    }
    return 0;
}
