/* support/test.c: what every C test shares. */
#include "support/test.h"

int test_arena_new(void **state)
{
    *state = arena_new();
    return 0;
}

int test_arena_free(void **state)
{
    arena_free(*state);
    return 0;
}

void test_fail(const char *message, const char *file, int line)
{
    print_error("%s\n", message);
    _fail(file, line);
    abort();
}

void test_same_bytes(Bytes actual, Bytes expected, const char *file, int line)
{
    if (bytes_equal(actual, expected))
        return;
    print_error("got \"%.*s\" (%zu bytes), expected \"%.*s\" (%zu bytes)\n", BYTES_FORMAT(actual),
                actual.len, BYTES_FORMAT(expected), expected.len);
    _fail(file, line);
}

void test_same_in_row(size_t row, int64_t actual, int64_t expected, const char *file, int line)
{
    if (actual == expected)
        return;
    char message[96];
    g_snprintf(message, sizeof message, "row %zu gives %" G_GINT64_FORMAT ", not %" G_GINT64_FORMAT,
               row, actual, expected);
    test_fail(message, file, line);
}
