/* broker/pulsar/wire_test.c: frames, and the messages inside an entry. */
#include "base/crc32c.h"
#include "broker/pulsar/drain/contents.h"
#include "broker/pulsar/wire/answer.h"
#include "letter/body/compression.h"
#include "support/pulsar.h"
#include "support/test.h"

#include <string.h>

#define READ_FRAME(bytes, limit) pulsar_frame_read(*state, (bytes), (limit), &frame, &size, &err)

static void the_checksum_is_castagnolis(G_GNUC_UNUSED void **state)
{
    assert_int_equal(crc32c_of(BYTES("")), 0);
    assert_int_equal(crc32c_of(BYTES("123456789")), 0xe3069283);
    assert_int_equal(crc32c_of(bytes_of((uint8_t[32]){0}, 32)), 0x8a9136aa);
}

static void a_frame_is_read_only_once_it_is_whole(void **state)
{
    PulsarMetadata metadata = PULSAR_METADATA__INIT;
    Bytes whole = test_pulsar_frame(*state, &metadata, BYTES("pay"));
    PulsarFrame frame;
    size_t size = 0;
    Error err;
    for (size_t cut = 0; cut < whole.len; cut++) {
        assert_ok(READ_FRAME(bytes_slice(whole, 0, cut), 1000));
        assert_row(cut, size > 0 || frame.command, false);
    }

    assert_ok(READ_FRAME(whole, whole.len - 4));

    assert_int_equal(size, whole.len);
    PulsarEntry entry = pulsar_entry_read(*state, frame.entry);
    assert_false(entry.checksum_is_wrong);
    assert_bytes(entry.payload, BYTES("pay"));
}

static void a_message_past_the_limit_is_named_before_its_payload_comes(void **state)
{
    PulsarMetadata metadata = PULSAR_METADATA__INIT;
    Bytes whole = test_pulsar_frame(*state, &metadata, bytes_of((uint8_t[500]){0}, 500));
    PulsarFrame frame;
    size_t size = 0;
    Error err;
    assert_ok(READ_FRAME(bytes_slice(whole, 0, 10), 100));
    assert_null(frame.command);

    assert_ok(READ_FRAME(bytes_slice(whole, 0, 30), 100));

    assert_true(frame.is_too_large);
    assert_int_equal(size, whole.len);
}

static void other_bad_frames_are_refused(void **state)
{
    const struct {
        Bytes bytes;
        ErrorCode code;
    } cases[] = {
        {BYTES("HTTP/1.1"), ERROR_TOO_LARGE},
        {BYTES("\0\1\0\0\0\0\0\5\x08\x12\x92\x01\0"), ERROR_TOO_LARGE},
        {BYTES("\0\0\0\0"), ERROR_CORRUPT},
        {BYTES("\0\0\0\5\0\0\0\2\x08"), ERROR_CORRUPT},
        /* A MESSAGE without the member that goes with it. */
        {BYTES("\0\0\0\6\0\0\0\2\x08\x09"), ERROR_CORRUPT},
    };
    PulsarFrame frame;
    size_t size = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Error err = {0};
        assert_row(i, READ_FRAME(cases[i].bytes, 1000), false);
        assert_row(i, err.code, cases[i].code);
    }
}

static void a_command_of_a_newer_pulsar_is_passed_over(void **state)
{
    PulsarFrame frame;
    size_t size = 0;
    Error err;
    assert_ok(READ_FRAME(BYTES("\0\0\0\6\0\0\0\2\x08\x63"), 1000));
    assert_int_equal(pulsar_answered_request(frame.command), 0);
    assert_false(pulsar_refusal_of(frame.command).is_refused);
}

static Bytes random_bytes(Arena *arena, GRand *random)
{
    size_t size = (size_t)g_rand_int_range(random, 0, g_rand_boolean(random) ? 4 : 300);
    uint8_t *data = ARENA_NEW(arena, uint8_t, size);
    for (size_t i = 0; i < size; i++)
        data[i] = (uint8_t)(g_rand_int_range(random, 0, 4) * 85);
    return bytes_of(data, size);
}

typedef struct {
    PulsarMetadata metadata;
    Bytes payload;
    int count;
    Bytes keys[8];
    Bytes bodies[8];
} Sample;

static Sample random_batch(Arena *arena, GRand *random)
{
    static const char *const compressions[] = {NULL, "lz4-raw", "zlib", "zstd", "snappy-raw"};
    Sample sample = {PULSAR_METADATA__INIT, .count = g_rand_int_range(random, 1, 9)};
    g_autoptr(GString) plain = g_string_new(NULL);
    for (int i = 0; i < sample.count; i++) {
        PulsarItemMetadata item = PULSAR_ITEM_METADATA__INIT;
        item.has_key = true;
        item.key = sample.keys[i] = random_bytes(arena, random);
        sample.bodies[i] = random_bytes(arena, random);
        item.payload_size = (int32_t)sample.bodies[i].len;
        Bytes packed = proto_pack(arena, &item);
        wire_put_number(plain, 4, packed.len);
        wire_put(plain, packed);
        wire_put(plain, sample.bodies[i]);
    }
    PulsarMetadata *metadata = &sample.metadata;
    metadata->has_batch_size = metadata->has_compression = metadata->has_uncompressed_size = true;
    metadata->batch_size = sample.count;
    metadata->compression = (PulsarMetadata__Compression)g_rand_int_range(random, 0, 5);
    metadata->uncompressed_size = (uint32_t)plain->len;
    sample.payload = bytes_copy(arena, bytes_of(plain->str, plain->len));
    const char *name = compressions[metadata->compression];
    if (name)
        sample.payload =
            compression_redo(arena, compression_named(bytes_of_string(name)), sample.payload);
    return sample;
}

static PulsarContents open_entry(Bytes entry)
{
    return pulsar_contents_open(pulsar_parcel_new(1, (PulsarPlace){0}, entry));
}

static void any_batch_gives_back_its_messages(G_GNUC_UNUSED void **state)
{
    for (guint32 seed = 0; seed < 500; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(Arena) arena = arena_new();
        Sample sample = random_batch(arena, random);

        g_auto(PulsarContents) contents =
            open_entry(test_pulsar_entry(arena, &sample.metadata, sample.payload));

        assert_row(seed, contents.defect ? 0 : contents.count, sample.count);
        for (int i = 0; i < sample.count; i++) {
            const Message *message = pulsar_contents_next(&contents, arena);
            assert_bytes(message->key, sample.keys[i]);
            assert_bytes(message->body, sample.bodies[i]);
        }
    }
}

static void
a_batch_that_is_cut_or_miscounted_is_one_letter_with_all_its_bytes(G_GNUC_UNUSED void **state)
{
    for (guint32 seed = 0; seed < 500; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(Arena) arena = arena_new();
        Sample sample = random_batch(arena, random);
        const int32_t counts[] = {0, -1, sample.count - 1, sample.count + 1, INT32_MAX};
        /* A zlib stream may lack its end. */
        if (seed % 2 && sample.metadata.compression != PULSAR_METADATA__COMPRESSION__ZLIB)
            sample.payload.len = (size_t)g_rand_int_range(random, 0, (int)sample.payload.len);
        else
            sample.metadata.batch_size = counts[seed % G_N_ELEMENTS(counts)];

        g_auto(PulsarContents) contents =
            open_entry(test_pulsar_entry(arena, &sample.metadata, sample.payload));

        assert_row(seed, contents.defect ? contents.count : 0, 1);
        const Message *message = pulsar_contents_next(&contents, arena);
        assert_bytes(message->body, sample.payload);
        assert_bytes(message->pulsar->metadata_bytes, proto_pack(arena, &sample.metadata));
    }
}

static void no_flipped_bit_goes_unnoticed(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Sample sample = random_batch(*state, random);
    Bytes entry = test_pulsar_entry(*state, &sample.metadata, sample.payload);
    for (size_t bit = 0; bit < entry.len * 8; bit++) {
        entry.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
        g_auto(PulsarContents) contents = open_entry(entry);
        assert_row(bit, contents.defect != NULL, true);
        entry.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
    }
}

static void a_payload_that_cannot_be_unpacked_says_why(void **state)
{
    Bytes zeros = bytes_of(ARENA_NEW(*state, uint8_t, 1 << 20), 1 << 20);
    Bytes bomb = compression_redo(*state, compression_named(BYTES("zstd")), zeros);
    const struct {
        int compression;
        uint32_t size;
        const char *defect;
    } cases[] = {
        {3, UINT32_MAX, "its compressed payload inflates to more than 64 MiB"},
        {3, 100, "its compressed payload is damaged, or not as long as it says"},
        {3, 2 << 20, "its compressed payload is damaged, or not as long as it says"},
        {1, 1 << 20, "its compressed payload is damaged, or not as long as it says"},
        {9, 1 << 20, "it is compressed in a way that dlo does not know"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        PulsarMetadata metadata = PULSAR_METADATA__INIT;
        metadata.has_compression = metadata.has_uncompressed_size = true;
        metadata.compression = (PulsarMetadata__Compression)cases[i].compression;
        metadata.uncompressed_size = cases[i].size;
        g_auto(PulsarContents) contents = open_entry(test_pulsar_entry(*state, &metadata, bomb));
        assert_string_equal(contents.defect, cases[i].defect);
    }
}

static void a_null_value_is_not_an_empty_one(void **state)
{
    for (int is_null = 0; is_null <= 1; is_null++) {
        PulsarMetadata metadata = PULSAR_METADATA__INIT;
        metadata.has_null_value = metadata.null_value = is_null;
        g_auto(PulsarContents) contents =
            open_entry(test_pulsar_entry(*state, &metadata, BYTES("")));
        assert_int_equal(message_has_body(pulsar_contents_next(&contents, *state)), !is_null);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_checksum_is_castagnolis),
        ARENA_TEST(a_frame_is_read_only_once_it_is_whole),
        ARENA_TEST(a_message_past_the_limit_is_named_before_its_payload_comes),
        ARENA_TEST(other_bad_frames_are_refused),
        ARENA_TEST(a_command_of_a_newer_pulsar_is_passed_over),
        cmocka_unit_test(any_batch_gives_back_its_messages),
        cmocka_unit_test(a_batch_that_is_cut_or_miscounted_is_one_letter_with_all_its_bytes),
        ARENA_TEST(no_flipped_bit_goes_unnoticed),
        ARENA_TEST(a_payload_that_cannot_be_unpacked_says_why),
        ARENA_TEST(a_null_value_is_not_an_empty_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
