/* broker/dialects/dotnet_test.c: the type that a header gets back from .NET's JSON. */
#include "broker/dialects/dotnet.h"

#include "support/test.h"

#define TYPED(type, value) "{\"Type\":" #type ",\"Value\":" value "}"

static void a_value_gets_its_type_or_stays_plain(void **state)
{
    static const struct {
        const char *json;
        Header__ValueCase type;
        const char *text;
    } cases[] = {
        {TYPED(1, "null"), HEADER__VALUE__NOT_SET, ""},
        {TYPED(2, "true"), HEADER__VALUE_BOOLEAN, "true"},
        {TYPED(3, "255"), HEADER__VALUE_UINT8, "255"},
        {TYPED(4, "-128"), HEADER__VALUE_INT8, "-128"},
        {TYPED(5, "-300"), HEADER__VALUE_INT16, "-300"},
        {TYPED(6, "-7"), HEADER__VALUE_INT32, "-7"},
        {TYPED(7, "4294967295"), HEADER__VALUE_UINT32, "4294967295"},
        {TYPED(8, "7"), HEADER__VALUE_INT64, "7"},
        {TYPED(9, "0.1"), HEADER__VALUE_FLOAT_BITS, "0.1"},
        {TYPED(10, "2"), HEADER__VALUE_DOUBLE_BITS, "2"},
        {TYPED(12, "7"), HEADER__VALUE_TIMESTAMP, "7"},
        {TYPED(13, "\"ZXU=\""), HEADER__VALUE_TEXT, "ZXU="},
        {TYPED(14, "\"ZXU=\""), HEADER__VALUE_TEXT, "eu"},
        {TYPED(17, "\"ZXU=\""), HEADER__VALUE_BYTES, "eu"},
        {"{\"type\":6,\"value\":7}", HEADER__VALUE_INT32, "7"},
        {"{\"$type\":\"System.Byte[]\",\"$value\":\"ZXU=\"}", HEADER__VALUE_TEXT, "eu"},
        {"{\"UnixTime\":7}", HEADER__VALUE_TIMESTAMP, "7"},
        {"\"ZXU=\"", HEADER__VALUE_TEXT, "ZXU="},
        {TYPED(3, "256"), HEADER__VALUE_INT64, "256"},
        {TYPED(10, "\"NaN\""), HEADER__VALUE_TEXT, "NaN"},
        {TYPED(14, "\"?\""), HEADER__VALUE_TEXT, "?"},
        {TYPED(14, "7"), HEADER__VALUE_INT64, "7"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const Header *header =
            dotnet_header(*state, BYTES("a"), dotnet_unwrap(bytes_of_string(cases[i].json)));
        assert_row(i, header->value_case, cases[i].type);
        assert_bytes(header_to_text(*state, header), bytes_of_string(cases[i].text));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_value_gets_its_type_or_stays_plain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
