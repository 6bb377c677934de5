/* store/blocks/content_test.c: seeded properties of a block's bytes. */
#include "store/blocks/cut_trace.h"
#include "store/blocks/directory.h"
#include "support/test.h"

#include <string.h>

enum {
    SEEDS = 300
};

static size_t below(GRand *chance, size_t end)
{
    return (size_t)g_rand_int_range(chance, 0, (int32_t)end);
}

static Bytes random_bytes(Arena *arena, GRand *chance, size_t most, const char *alphabet)
{
    size_t size = below(chance, most + 1);
    uint8_t *data = arena_alloc(arena, size, 1);
    for (size_t i = 0; i < size; i++)
        data[i] = alphabet ? (uint8_t)alphabet[below(chance, strlen(alphabet))]
                           : (uint8_t)below(chance, 256);
    return bytes_of(data, size);
}

typedef struct {
    SplitPart parts[BLOCK_PARTS_MAX];
    size_t count;
    Bytes content;
} Packed;

static Packed random_block(Arena *arena, GRand *chance, Codec *codec)
{
    Packed block = {.count = 1 + below(chance, BLOCK_PARTS_MAX)};
    size_t most = (size_t)1 << below(chance, 11);
    for (size_t i = 0; i < block.count; i++)
        for (Piece piece = 0; piece < PIECE_COUNT; piece++)
            block.parts[i].pieces[piece] = random_bytes(arena, chance, most, i % 2 ? "ab" : NULL);
    block.content = content_pack(codec, arena, block.parts, block.count, PIECES_ALL);
    return block;
}

static void assert_pieces(const Packed *block, const SplitPart *read, Pieces pieces)
{
    for (size_t i = 0; i < block->count; i++)
        for (Piece piece = 0; piece < PIECE_COUNT; piece++)
            if (pieces & PIECES_OF(piece))
                assert_bytes(read[i].pieces[piece], block->parts[i].pieces[piece]);
}

static void any_choice_of_pieces_reads_back(void **state)
{
    g_autoptr(Codec) codec = codec_new();
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) chance = g_rand_new_with_seed(seed);
        Packed block = random_block(*state, chance, codec);
        Pieces wanted = (Pieces)below(chance, PIECES_ALL + 1);
        SplitPart read[BLOCK_PARTS_MAX];
        assert_row(seed, content_unpack(codec, block.content, 0, wanted, read, block.count),
                   wanted);
        assert_pieces(&block, read, wanted);
    }
}

static void damage_never_reads_as_other_bytes(void **state)
{
    g_autoptr(Codec) codec = codec_new();
    size_t noticed = 0;
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) chance = g_rand_new_with_seed(seed);
        Packed block = random_block(*state, chance, codec);
        if (seed % 3 == 0)
            block.content.len = below(chance, block.content.len);
        else
            block.content.data[below(chance, block.content.len)] ^=
                (uint8_t)(1 << below(chance, 8));
        SplitPart read[BLOCK_PARTS_MAX];
        Pieces filled = content_unpack(codec, block.content, 0, PIECES_ALL, read, block.count);
        assert_pieces(&block, read, filled);
        noticed += filled != PIECES_ALL;
    }
    assert_in_range(noticed, SEEDS * 9 / 10, SEEDS);
}

static void a_piece_that_was_not_intact_stays_unreadable(void **state)
{
    g_autoptr(Codec) codec = codec_new();
    SplitPart part = {
        .pieces = {BYTES("envelope"), BYTES("headers"), BYTES("trace"), BYTES("body")}};
    Bytes content = content_pack(codec, *state, &part, 1, PIECES_OF(PIECE_BODY));
    SplitPart read;
    assert_int_equal(content_unpack(codec, content, 0, PIECES_ALL, &read, 1),
                     PIECES_OF(PIECE_BODY));
    assert_bytes(read.pieces[PIECE_BODY], BYTES("body"));
}

static void no_more_is_unpacked_than_the_limit_beyond_the_letter(void **state)
{
    g_autoptr(Codec) codec = codec_new();
    size_t size = 4 * (size_t)BLOCK_BYTES_MAX;
    SplitPart part = {.pieces[PIECE_BODY] = bytes_of(arena_alloc(*state, size, 1), size)};
    Bytes content = content_pack(codec, *state, &part, 1, PIECES_ALL);
    Pieces body = PIECES_OF(PIECE_BODY);
    assert_int_equal(content_unpack(codec, content, size, body, &part, 1), body);
    assert_int_equal(content_unpack(codec, content, size / 2, body, &part, 1), 0);
}

static void a_trace_reads_back_with_any_dictionary(void **state)
{
    for (uint32_t seed = 0; seed < 10 * SEEDS; seed++) {
        g_autoptr(GRand) chance = g_rand_new_with_seed(seed);
        Bytes trace = random_bytes(*state, chance, 24, "a\n\n\t");
        Bytes dictionary = random_bytes(*state, chance, 12, "a\n\n\t");
        Bytes restored;
        assert_true(
            trace_restore(*state, trace_cut(*state, trace, dictionary), dictionary, &restored));
        assert_bytes(restored, trace);
    }
}

static void a_dictionary_s_lines_are_cut_out_and_needed(void **state)
{
    Bytes trace = BYTES("boom\n\tat a\n\tat b\nCaused by: x\n\tat c\n");
    Bytes cut = trace_cut(*state, trace, BYTES("\tat a\n\tat b\n\tat c\n"));
    assert_bytes(cut, BYTES("\5boom\n\14\15Caused by: x\n\6"));
    assert_false(trace_restore(*state, cut, BYTES(""), &trace));
}

static void a_directory_reads_back_and_a_cut_one_lists_no_more(void **state)
{
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) chance = g_rand_new_with_seed(seed);
        Directory written = {.count = 1 + below(chance, BLOCK_PARTS_MAX)};
        int64_t hashes[] = {-1, 2, INT32_MIN, INT32_MAX, 5};
        for (size_t i = 0; i < written.count; i++)
            written.parts[i] = (Listing){id_new((int64_t)i),
                                         i % 2 ? PART_REPORT : PART_DRAINED,
                                         (int64_t)below(chance, 4),
                                         {hashes, below(chance, 6)},
                                         i % 3 == 0,
                                         i % 5 == 0};
        PackedDirectory packed = directory_pack(*state, &written);
        Directory read;
        directory_unpack(&packed, &read);
        assert_row(seed, (int64_t)read.count, (int64_t)written.count);
        for (size_t i = 0; i < read.count; i++) {
            const Listing *part = &written.parts[i];
            assert_true(id_equal(read.parts[i].letter, part->letter));
            assert_int_equal(read.parts[i].kind, part->kind);
            assert_int_equal(read.parts[i].has_cut_headers, part->has_cut_headers);
            assert_int_equal(read.parts[i].has_cut_schema, part->has_cut_schema);
            assert_int_equal(read.parts[i].dictionary, part->dictionary);
            assert_bytes(bytes_of(read.parts[i].hashes.items, 8 * read.parts[i].hashes.count),
                         bytes_of(part->hashes.items, 8 * part->hashes.count));
        }
        packed.listings.len--;
        directory_unpack(&packed, &read);
        assert_int_equal(read.count, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(any_choice_of_pieces_reads_back),
        ARENA_TEST(damage_never_reads_as_other_bytes),
        ARENA_TEST(a_piece_that_was_not_intact_stays_unreadable),
        ARENA_TEST(no_more_is_unpacked_than_the_limit_beyond_the_letter),
        ARENA_TEST(a_trace_reads_back_with_any_dictionary),
        ARENA_TEST(a_dictionary_s_lines_are_cut_out_and_needed),
        ARENA_TEST(a_directory_reads_back_and_a_cut_one_lists_no_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
