/* Each framing of each compression: its names, its magic number, its limit and its damage. */
#include "letter/body/compression.h"
#include "support/body_format.h"
#include "support/test.h"

static const struct {
    const char *name;
    const char *family; /* What senders call it. */
    bool has_magic;
} framings[] = {
    {"gzip", "gzip", true},
    {"deflate", "application/x-gzip", true},
    {"deflate-raw", "deflate", false},
    {"zstd", "application/zstd", true},
    {"lz4", "LZ4", true},
    {"lz4-java", "lz4", true},
    {"lz4-sized", "lz4", false},
    {"lz4-raw", "lz4", false},
    {"snappy", "x-snappy-framed", true},
    {"snappy-java", "snappy", true},
    {"snappy-raw", "snappy", false},
};

static const Compression *named(const char *word)
{
    return compression_named(bytes_of_string(word));
}

static Bytes orders(Arena *arena, size_t count)
{
    g_autoptr(GString) text = g_string_new("");
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(text, "{\"order\":%zu}%100s\n", i, "");
    return bytes_copy(arena, bytes_of(text->str, text->len));
}

/* The plain bytes, or the error. */
static Bytes undo(Arena *arena, const Compression **compression, Bytes packed, size_t limit)
{
    Error err;
    g_autoptr(GBytes) plain = NULL;
    if (!compression_undo(compression, packed, limit, &plain, &err))
        return bytes_copy(arena, bytes_of_string(err.message));
    return bytes_copy(arena, bytes_of(g_bytes_get_data(plain, NULL), g_bytes_get_size(plain)));
}

static void the_bytes_tell_which_framing_a_name_means(void **state)
{
    for (size_t i = 0; i < G_N_ELEMENTS(framings); i++)
        for (size_t count = 1; count < 10000; count *= 20) {
            const Compression *framing = named(framings[i].name);
            const Compression *found = named(framings[i].family);
            Bytes plain = orders(*state, count);
            Bytes packed = compression_redo(*state, framing, plain);

            assert_bytes(undo(*state, &found, packed, plain.len), plain);
            assert_string_equal(compression_name(found), framings[i].name);
            assert_ptr_equal(compression_of_magic(packed), framings[i].has_magic ? framing : NULL);
        }
}

static void what_is_too_large_is_told_from_what_is_damaged(void **state)
{
    Bytes plain = orders(*state, 20000);
    for (size_t i = 0; i < G_N_ELEMENTS(framings); i++) {
        const char *name = framings[i].name;
        const Compression *framing = named(name);
        Bytes packed = compression_redo(*state, framing, plain);
        const char *large = arena_printf(*state, "its %s holds more than the limit of 2 MiB", name);
        const char *damaged = arena_printf(*state, "its %s is damaged or cut short", name);

        assert_bytes(undo(*state, &framing, packed, 2 << 20), bytes_of_string(large));
        assert_bytes(undo(*state, &framing, packed, plain.len - 1), bytes_of_string(large));
        assert_bytes(undo(*state, &framing, bytes_slice(packed, 0, packed.len - 3), 4 << 20),
                     bytes_of_string(damaged));
    }
}

static void streams_may_follow_each_other_but_nothing_else_may(void **state)
{
    static const char *const names[] = {"gzip", "zstd", "lz4", "lz4-java", "snappy", "snappy-java"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const Compression *framing = named(names[i]);
        const char *one = bytes_to_hex(*state, compression_redo(*state, framing, BYTES("one ")));
        Bytes two = from_hex(*state, arena_printf(*state, "%s%s", one, one));
        Bytes more = from_hex(*state, arena_printf(*state, "%s 6d6f7265", one));

        assert_bytes(undo(*state, &framing, two, 100), BYTES("one one "));
        assert_true(bytes_has_suffix(undo(*state, &framing, more, 100), "damaged or cut short"));
    }
}

static void streams_of_the_java_libraries_are_read(void **state)
{
    static const char *const streams[] = {
        "4c5a34426c6f636b26 0f000000 1d000000 1f037e03 6e6f72646572200600506f72646572"
        "4c5a34426c6f636b16 00000000 00000000 00000000",
        "82534e4150505900 0000000100000001 0000000b 1d146f72646572205a0600",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(streams); i++) {
        Bytes packed = from_hex(*state, streams[i]);
        const Compression *framing = compression_of_magic(packed);
        assert_bytes(undo(*state, &framing, packed, 100), BYTES("order order order order order"));
    }
}

static void lz4_java_stores_what_does_not_shrink(void **state)
{
    Bytes packed = compression_redo(*state, named("lz4-java"), BYTES("order"));
    assert_true(bytes_has_prefix(packed, "LZ4Block\x16\x05"));
}

static void zeros_after_gzip_are_padding(void **state)
{
    const Compression *gzip = named("gzip");
    const char *one = bytes_to_hex(*state, compression_redo(*state, gzip, BYTES("one")));
    Bytes padded = from_hex(*state, arena_printf(*state, "%s 000000", one));
    assert_bytes(undo(*state, &gzip, padded, 100), BYTES("one"));
}

static void text_and_character_sets_are_not_compression(void **state G_GNUC_UNUSED)
{
    static const char *const words[] = {"", "utf-8", "binary", "identity", "x^2", "LZ4Blocks are"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        assert_null(named(words[i]));
        assert_null(compression_of_magic(bytes_of_string(words[i])));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(the_bytes_tell_which_framing_a_name_means),
        ARENA_TEST(what_is_too_large_is_told_from_what_is_damaged),
        ARENA_TEST(streams_may_follow_each_other_but_nothing_else_may),
        ARENA_TEST(streams_of_the_java_libraries_are_read),
        ARENA_TEST(lz4_java_stores_what_does_not_shrink),
        ARENA_TEST(zeros_after_gzip_are_padding),
        cmocka_unit_test(text_and_character_sets_are_not_compression),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
