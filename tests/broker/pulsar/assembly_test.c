/* broker/pulsar/assembly_test.c: chunks from a topic that delivers again what is unacknowledged. */
#include "broker/pulsar/drain/assembly.h"
#include "support/pulsar.h"
#include "support/test.h"

#include <string.h>

enum {
    ENTRIES_MAX = 200,
    MESSAGES = 6,
};

typedef struct {
    Arena *arena;
    Bytes entries[ENTRIES_MAX];
    int acks[ENTRIES_MAX];
    size_t count;
    int readings;
    GString *letters; /* Each one's payload, after a ! if it has a defect. */
} Topic;

static void add_chunk(Topic *topic, const char *uuid, int index, int count, int total,
                      const char *payload)
{
    PulsarMetadata metadata = PULSAR_METADATA__INIT;
    metadata.has_chunk_uuid = metadata.has_chunk_index = metadata.has_chunk_count = true;
    metadata.has_chunks_total_size = true;
    metadata.chunk_uuid = bytes_of_string(uuid);
    metadata.chunk_index = index;
    metadata.chunk_count = count;
    metadata.chunks_total_size = total;
    assert_true(topic->count < ENTRIES_MAX);
    topic->entries[topic->count++] =
        test_pulsar_entry(topic->arena, &metadata, bytes_of_string(payload));
}

static void store(Topic *topic, GQueue *ready)
{
    while (ready->length > 0) {
        g_autoptr(PulsarParcel) parcel = g_queue_pop_head(ready);
        g_string_append_printf(topic->letters, " %s%.*s", parcel->defect ? "!" : "",
                               BYTES_FORMAT(parcel->entry.payload));
        topic->acks[parcel->place.entry]++;
        for (size_t i = 0; i < parcel->chunk_place_count; i++)
            topic->acks[parcel->chunk_places[i].entry]++;
    }
}

/* Reads until every entry is acknowledged, which each must be exactly once. Gives the letters. */
static const char *drain(Topic *topic)
{
    size_t reserved = 0;
    g_autoptr(PulsarAssembly) assembly = pulsar_assembly_new(&reserved, true);
    g_autoptr(GString) letters = topic->letters = g_string_new(NULL);
    GQueue ready = G_QUEUE_INIT;
    for (bool is_done = false; !is_done; pulsar_assembly_restart(assembly)) {
        assert_true(++topic->readings <= ENTRIES_MAX);
        for (size_t i = 0; i < topic->count; i++) {
            if (topic->acks[i] == 0)
                pulsar_assembly_add(assembly,
                                    pulsar_parcel_new(1, (PulsarPlace){7, i}, topic->entries[i]), 0,
                                    &ready);
            assert_true(reserved <= PULSAR_CHUNK_BYTES_MAX);
        }
        pulsar_assembly_expire(assembly, 1, &ready);
        store(topic, &ready);
        assert_int_equal(reserved, 0);
        is_done = !pulsar_assembly_wants_restart(assembly);
    }
    for (size_t i = 0; i < topic->count; i++)
        assert_row(i, topic->acks[i], 1);
    return arena_printf(topic->arena, "%s ", letters->str);
}

/* "a0x" is chunk 0 of 2 of message a, with the payload x. */
static Topic *topic_of(Arena *arena, const char *chunks)
{
    Topic *topic = ARENA_NEW(arena, Topic, 1);
    topic->arena = arena;
    g_auto(GStrv) words = g_strsplit(chunks, " ", -1);
    for (char **word = words; *word; word++)
        add_chunk(topic, arena_copy(arena, *word, 1), (*word)[1] - '0', 2, 2, *word + 2);
    return topic;
}

static void only_chunks_that_fit_are_joined(void **state)
{
    const struct {
        const char *chunks;
        const char *letters;
        int readings;
    } cases[] = {
        {"a0x a1y", " xy ", 1},
        {"a0x b0p b1q a1y", " pq xy ", 1},
        {"a0x a0x a1y", " xy ", 1},
        {"a0x", " !x ", 2},
        {"a1y", " !y ", 2},
        {"a1y a0x", " !y !x ", 2},
        /* A producer that restarts under its old name uses a uuid again. */
        {"a0x a0p a1q", " pq !x ", 2},
        {"a0x a1", " !x ! ", 2},
        {"a0xx a1y", " !xx !y ", 2},
        {"a2x a0xxx", " !x !xxx ", 1},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Topic *topic = topic_of(*state, cases[i].chunks);
        assert_string_equal(drain(topic), cases[i].letters);
        assert_row(i, topic->readings, cases[i].readings);
    }
}

static void a_message_that_claims_too_much_reserves_nothing(void **state)
{
    Topic topic = {.arena = *state};
    add_chunk(&topic, "a", 0, 2, INT32_MAX, "size");
    add_chunk(&topic, "b", 0, INT32_MAX, 100, "count");
    add_chunk(&topic, "c", 0, 2, -1, "negative");

    assert_string_equal(drain(&topic), " !size !count !negative ");
    assert_int_equal(topic.readings, 1);
}

static void a_sound_message_waits_for_memory_and_is_not_cut_up(void **state)
{
    Topic topic = {.arena = *state};
    add_chunk(&topic, "hog", 0, 2, PULSAR_PAYLOAD_BYTES_MAX, "hog");
    char *half = g_strnfill(9 << 20, 'x');
    add_chunk(&topic, "big", 0, 2, 18 << 20, half);
    add_chunk(&topic, "big", 1, 2, 18 << 20, half);
    g_free(half);

    const char *letters = drain(&topic);

    assert_true(g_str_has_prefix(letters, " !hog xxx"));
    assert_int_equal(strlen(letters), strlen(" !hog  ") + (18 << 20));
}

static void a_chunk_that_went_to_another_replica_makes_no_letter(void **state)
{
    Topic *topic = topic_of(*state, "a1y");
    size_t reserved = 0;
    g_autoptr(PulsarAssembly) assembly = pulsar_assembly_new(&reserved, true);
    GQueue ready = G_QUEUE_INIT;
    pulsar_assembly_add(assembly, pulsar_parcel_new(1, (PulsarPlace){0}, topic->entries[0]), 5,
                        &ready);

    pulsar_assembly_expire(assembly, 5, &ready);
    assert_false(pulsar_assembly_is_stopped(assembly));
    pulsar_assembly_expire(assembly, 6, &ready);

    assert_true(pulsar_assembly_wants_restart(assembly));
    assert_int_equal(ready.length, 0);
}

/* Producers interleave, send chunks twice, and die; and some entries rot. */
static void every_sound_message_is_one_letter_whatever_surrounds_it(G_GNUC_UNUSED void **state)
{
    for (guint32 seed = 0; seed < 500; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(Arena) arena = arena_new();
        Topic topic = {.arena = arena};
        int sent[MESSAGES] = {0};
        bool has_rot[MESSAGES] = {0};
        for (int step = 0; step < 30; step++) {
            int each = g_rand_int_range(random, 0, MESSAGES);
            if (sent[each] == 3)
                continue;
            int index = g_rand_int_range(random, 0, 5) ? sent[each]++ : MAX(sent[each] - 1, 0);
            sent[each] = MAX(sent[each], 1);
            add_chunk(&topic, arena_printf(arena, "%d", each), index, 3, 6,
                      arena_printf(arena, "%c%d", 'a' + each, index));
            if (g_rand_int_range(random, 0, 15) == 0) {
                topic.entries[topic.count - 1].data[2] ^= 1;
                has_rot[each] = true;
            }
        }

        const char *letters = drain(&topic);

        for (int each = 0; each < MESSAGES; each++) {
            int c = 'a' + each;
            const char *whole = strstr(letters, arena_printf(arena, " %c0%c1%c2 ", c, c, c));
            if (!has_rot[each])
                assert_row(seed, whole != NULL, sent[each] == 3);
            if (!has_rot[each] && whole)
                assert_row(seed, strchr(letters, c) == whole + 1 && !strchr(whole + 7, c), true);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(only_chunks_that_fit_are_joined),
        ARENA_TEST(a_message_that_claims_too_much_reserves_nothing),
        ARENA_TEST(a_sound_message_waits_for_memory_and_is_not_cut_up),
        ARENA_TEST(a_chunk_that_went_to_another_replica_makes_no_letter),
        cmocka_unit_test(every_sound_message_is_one_letter_whatever_surrounds_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
