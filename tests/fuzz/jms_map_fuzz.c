/* fuzz/jms_map_fuzz.c: a JSON patch on the first line, and then a JMS map, in which %NN stands for
 * a byte. */
#include "fuzz/body_oracle.h"
#include "fuzz/input.h"
#include "letter/body/formats/formats.h"
#include "letter/jms/primitives.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Arena) arena = arena_new();
    Bytes rest = bytes_of(data, size);
    Bytes patch = input_take_line(&rest);
    BodyInput input = {.bytes = input_unescape(arena, rest)};
    /* An empty map has three spellings, and is written in one. */
    if (primitives_read_count(&(WireReader){.rest = input.bytes}) > 0)
        check_body(arena, &jms_map_format, input, patch);
    return 0;
}
