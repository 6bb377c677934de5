/* fuzz/pulsar_frame_fuzz.c: any bytes as what a Pulsar broker sends. Beyond not crashing, each
 * message's entry must come out of the assembly to be acknowledged exactly once. */
#include "broker/pulsar/drain/assembly.h"
#include "broker/pulsar/topics.h"
#include "fuzz/oracle.h"

enum {
    FRAME_BYTES_MAX = 2000
};

static void check_command(const PulsarCommand *command)
{
    Error err;
    int count = 0;
    pulsar_answered_request(command);
    if (!pulsar_answer_check(command, PULSAR_COMMAND__TYPE__SUCCESS, &err))
        check_error(&err);
    if (pulsar_partitions_read(command, "persistent://a/b/c", &count, &err))
        g_assert(count >= 0 && count <= PULSAR_PARTITIONS_MAX);
}

/* Gives the number of entries that it has added. */
static uint64_t read_frames(Bytes rest, PulsarAssembly *assembly, GQueue *ready)
{
    g_autoptr(Arena) arena = arena_new();
    uint64_t count = 0;
    PulsarFrame frame;
    Error err;
    for (size_t size = 0; !pulsar_assembly_is_stopped(assembly);
         rest = bytes_slice(rest, size, rest.len)) {
        if (!pulsar_frame_read(arena, rest, FRAME_BYTES_MAX, &frame, &size, &err))
            check_error(&err);
        g_assert((size > 0) == (frame.command != NULL));
        if (!frame.command)
            break;
        g_assert(size <= rest.len || frame.is_too_large);
        check_command(frame.command);
        if (frame.command->type == PULSAR_COMMAND__TYPE__MESSAGE && !frame.is_too_large)
            pulsar_assembly_add(
                assembly, pulsar_parcel_new(1, (PulsarPlace){0, count++}, frame.entry), 0, ready);
    }
    return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t reserved = 0;
    g_autoptr(PulsarAssembly) assembly = pulsar_assembly_new(&reserved, false);
    GQueue ready = G_QUEUE_INIT;
    uint64_t count = read_frames(bytes_of(data, size), assembly, &ready);
    g_assert(reserved <= PULSAR_CHUNK_BYTES_MAX);
    pulsar_assembly_expire(assembly, 1, &ready);
    g_assert(reserved == 0);

    g_autofree unsigned *acks = g_new0(unsigned, count + 1);
    while (ready.length > 0) {
        g_autoptr(PulsarParcel) parcel = g_queue_pop_head(&ready);
        acks[parcel->place.entry]++;
        for (size_t i = 0; i < parcel->chunk_place_count; i++)
            acks[parcel->chunk_places[i].entry]++;
    }
    for (uint64_t i = 0; i < count; i++)
        g_assert(acks[i] == 1 || (acks[i] == 0 && pulsar_assembly_is_stopped(assembly)));
    return 0;
}
