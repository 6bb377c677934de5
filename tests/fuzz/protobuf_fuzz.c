/* fuzz/protobuf_fuzz.c: a .proto on the first line, a JSON patch on the second, and then a body, in
 * which %NN stands for a byte. It is read both with and without Confluent's indexes. */
#include "fuzz/body_oracle.h"
#include "fuzz/input.h"
#include "fuzz/oracle.h"
#include "letter/body/protobuf/protobuf.h"

/* For an empty first line, so that some runs are spent on bodies alone. */
static const char everything[] =
    "edition = '2023'; package google.protobuf.test; message M {"
    "  M m = 1; repeated M l = 2; M g = 3 [features.message_encoding = DELIMITED];"
    "  oneof o { M om = 4; sint32 oi = 5; NullValue on = 6; } repeated float f = 7;"
    "  map<string, M> ms = 8 [features.utf8_validation = NONE]; map<sint32, Value> mv = 9;"
    "  Any a = 10; Timestamp t = 11; Duration d = 12; confluent.type.Decimal n = 13;"
    "  string s = 14 [features.field_presence = IMPLICIT]; repeated UInt64Value w = 15;"
    "}";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Arena) arena = arena_new();
    Bytes rest = bytes_of(data, size);
    SchemaFile file = {.name = "", .text = input_unescape(arena, input_take_line(&rest))};
    if (file.text.len == 0)
        file.text = bytes_of_string(everything);
    BodySchema schema = {.n_files = 1, .files = &(SchemaFile *){&file}};
    Bytes patch = input_take_line(&rest);
    BodyInput input = {.bytes = input_unescape(arena, rest)};
    Error err;
    if (!protobuf_format.compile(arena, &schema, &input.schema, &err))
        check_error(&err);
    check_body(arena, &protobuf_format, input, patch);
    input.is_framed = true;
    check_body(arena, &protobuf_format, input, patch);
    return 0;
}
