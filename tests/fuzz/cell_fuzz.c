/* fuzz/cell_fuzz.c: a field's value, as an amount and as a cell of a CSV. */
#include "base/number.h"
#include "base/sum.h"
#include "base/text/csv_guard.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Arena) arena = arena_new();
    Bytes value = bytes_of(data, size);
    g_assert(bytes_equal(csv_unguard(arena, csv_guard(arena, value)), value));

    ExactSum sum;
    if (sum_parse(value, &sum) != SUM_PARSED)
        return 0;
    ExactNumber given;
    ExactNumber written;
    g_assert(number_parse(value, &given));
    g_assert(number_parse(bytes_of_string(sum_format(arena, &sum)), &written));
    g_assert(number_compare(&given, &written) == 0);
    return 0;
}
