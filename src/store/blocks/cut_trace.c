/* store/blocks/cut_trace.c: a cut trace is a list of runs. Each has a length and that many bytes of
 * its own, and then the number of bytes that follow from the dictionary. */
#include "store/blocks/cut_trace.h"

#include "letter/cause/scan.h"
#include "store/blocks/numbers.h"

static bool starts_with(Bytes text, Bytes start)
{
    return bytes_equal(scan_until(text, start.len), start);
}

/* Moves past the lines that the dictionary goes on with, or past those that it does not. */
static Bytes take_lines(Bytes *trace, Bytes *dictionary, bool known)
{
    Bytes start = *trace;
    /* Most traces end in all that is left of the dictionary. */
    if (known && starts_with(*trace, *dictionary)) {
        *trace = scan_from(*trace, dictionary->len);
        *dictionary = BYTES("");
    }
    for (Bytes ahead = *trace; ahead.len > 0; *trace = ahead) {
        Bytes line = scan_line(&ahead);
        if (starts_with(*dictionary, line) != known)
            break;
        *dictionary = scan_from(*dictionary, known ? line.len : 0);
    }
    return scan_until(start, start.len - trace->len);
}

Bytes trace_cut(Arena *arena, Bytes trace, Bytes dictionary)
{
    g_autoptr(GByteArray) cut = g_byte_array_new();
    while (trace.len > 0) {
        Bytes own = take_lines(&trace, &dictionary, false);
        number_append(cut, own.len);
        g_byte_array_append(cut, own.data, (guint)own.len);
        number_append(cut, take_lines(&trace, &dictionary, true).len);
    }
    return bytes_copy(arena, bytes_of(cut->data, cut->len));
}

bool trace_restore(Arena *arena, Bytes cut, Bytes dictionary, Bytes *trace)
{
    uint8_t *start = arena_alloc(arena, cut.len + dictionary.len + 1, 1);
    uint8_t *end = start;
    while (cut.len > 0) {
        size_t size = 0;
        Bytes own;
        Bytes known;
        if (!number_take(&cut, &size) || !bytes_take(&cut, size, &own) ||
            !number_take(&cut, &size) || !bytes_take(&dictionary, size, &known))
            return false;
        end = mempcpy(mempcpy(end, own.data, own.len), known.data, known.len);
    }
    *trace = bytes_of(start, (size_t)(end - start));
    return true;
}
