/* fuzz/compression_fuzz.c: a compression's name on the first line, and then bytes. They are undone
 * as they are, and also compressed, damaged in one place, and then undone. */
#include "fuzz/input.h"
#include "fuzz/oracle.h"
#include "letter/body/compression.h"

enum {
    LIMIT = 1 << 16
};

static bool undo(Arena *arena, const Compression **compression, Bytes packed, Bytes *plain)
{
    Error err;
    g_autoptr(GBytes) undone = NULL;
    if (!compression_undo(compression, packed, LIMIT, &undone, &err)) {
        check_error(&err);
        return false;
    }
    *plain = bytes_copy(arena, bytes_of(g_bytes_get_data(undone, NULL), g_bytes_get_size(undone)));
    g_assert(plain->len <= LIMIT);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Arena) arena = arena_new();
    Bytes bytes = bytes_of(data, size);
    const Compression *named = compression_named(input_take_line(&bytes));
    const Compression *compression = named ? named : compression_of_magic(bytes);
    if (!compression || bytes.len < 2 || bytes.len > LIMIT)
        return 0;
    Bytes plain;
    undo(arena, &compression, bytes, &plain);

    Bytes packed = compression_redo(arena, compression, bytes);
    g_assert(undo(arena, &compression, packed, &plain) && bytes_equal(plain, bytes));
    packed.data[bytes.data[0] % packed.len] ^= bytes.data[1];
    undo(arena, &compression, packed, &plain);
    return 0;
}
