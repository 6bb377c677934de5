/* fuzz/msgpack_fuzz.c: a JSON patch on the first line, and then MessagePack, in which %NN stands
 * for a byte. */
#include "fuzz/body_oracle.h"
#include "fuzz/input.h"
#include "letter/body/formats/formats.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Arena) arena = arena_new();
    Bytes rest = bytes_of(data, size);
    Bytes patch = input_take_line(&rest);
    BodyInput input = {.bytes = input_unescape(arena, rest)};
    check_body(arena, &msgpack_format, input, patch);
    return 0;
}
