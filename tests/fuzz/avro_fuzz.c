/* fuzz/avro_fuzz.c: a schema on the first line, a JSON patch on the second, and then a body, in
 * which %NN stands for a byte. Whatever is written must be read again. */
#include "fuzz/body_oracle.h"
#include "fuzz/input.h"
#include "fuzz/oracle.h"
#include "letter/body/avro/avro.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Arena) arena = arena_new();
    Bytes rest = bytes_of(data, size);
    SchemaFile file = {.name = "", .text = input_take_line(&rest)};
    BodySchema schema = {.n_files = 1, .files = &(SchemaFile *){&file}};
    Bytes patch = input_take_line(&rest);
    BodyInput input = {.bytes = input_unescape(arena, rest)};
    Error err;
    if (!avro_format.compile(arena, &schema, &input.schema, &err))
        check_error(&err);
    check_body(arena, &avro_format, input, patch);
    return 0;
}
