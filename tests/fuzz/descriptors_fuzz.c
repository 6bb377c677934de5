/* fuzz/descriptors_fuzz.c: a body on the first line, in which %NN stands for a byte, and then a
 * FileDescriptorSet. The body is read as each of its messages. */
#include "fuzz/body_oracle.h"
#include "fuzz/input.h"
#include "fuzz/oracle.h"
#include "letter/body/protobuf/protobuf.h"
#include "letter/body/protobuf/types.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Arena) arena = arena_new();
    SchemaFile file = {.name = "", .descriptor_bytes = bytes_of(data, size)};
    BodySchema source = {.n_files = 1, .files = &(SchemaFile *){&file}};
    BodyInput input = {.bytes = input_unescape(arena, input_take_line(&file.descriptor_bytes))};
    Error err;
    if (!protobuf_format.compile(arena, &source, &input.schema, &err)) {
        check_error(&err);
        return 0;
    }
    const ProtobufSchema *schema = input.schema;
    for (size_t i = 0; i < schema->type_count; i++) {
        input.message = schema->types[i]->name;
        if (!protobuf_format.check_message(schema, input.message, &err))
            check_error(&err);
        check_body(arena, &protobuf_format, input, BYTES(""));
    }
    return 0;
}
