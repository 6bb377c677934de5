/* A JMS map's values and patches, byte by byte. Here ' stands for " in all JSON. */
#include "letter/body/formats/formats.h"
#include "support/body_format.h"
#include "support/test.h"

/* A map of one entry, "a". */
#define A(value) "00000001 000161" value

static void values_are_read_exactly(void **state)
{
    static const char *const rows[][2] = {
        {"", "{}"},
        {"ffffffff", "{}"},
        {A("0c 00000005 00 0101 02ff 048000 068000000000000000"),
         "{'a':[null,true,-1,-32768,-9223372036854775808]}"},
        {A("0c 00000002 083dcccccd 073fb999999999999a"), "{'a':[0.1,0.1]}"},
        {A("0c 00000003 0300e9 090006eda0bdedb880 0a0000000100"), "{'a':['é','😀','AA==']}"},
        {A("0b" A("0d00000002c080")), "{'a':{'a':'\\u0000'}}"},
        {"00", "it is cut short"},
        {A("05 00"), "it is damaged or cut short"},
        {A("0e"), "it is damaged or cut short"},
        {A("00 00"), "it has more bytes after its value"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        BodyInput input = {.bytes = from_hex(*state, rows[i][0])};
        assert_string_equal(format_read(*state, &jms_map_format, input, NULL), rows[i][1]);
    }
}

static void a_patch_keeps_other_bytes_and_java_types(void **state)
{
    static const char *const rows[][3] = {
        {A("0d0000000178"), SET("/b", "1"), "00000002 000161 0d0000000178 000162 0500000001"},
        {"", SET("/a", "[4294967296,0.5,null,false,{}]"),
         A("0c00000005 060000000100000000 073fe0000000000000 00 0100 0b00000000")},
        {A("060000000000000001"), SET("/a", "2"), A("060000000000000002")},
        {A("0201"), SET("/a", "-2"), A("02fe")},
        {A("0800000000"), SET("/a", "1"), A("083f800000")},
        {A("030061"), SET("/a", "'é'"), A("0300e9")},
        {A("0a00000000"), SET("/a", "'AAE='"), A("0a000000020001")},
        {A("0201"), SET("/a", "'😀'"), A("090006eda0bdedb880")},
        {A("0201"), REMOVE("/a") "," SET("/a", "128"), A("0500000080")},
        {A("0b" A("0201")), MOVE("move", "/a", ""), A("0201")},
        {A("0201"), SET("/a", "128"), "/a must be a whole number from -128 to 127"},
        {A("030061"), SET("/a", "'ab'"), "/a must be one character that a Java char holds"},
        {A("00"), SET("/", "1"), "/ must have a name of 1 to 65,535 bytes"},
        {A("00"), SET("", "[]"), "the body must be an object, since it is a JMS map"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        assert_patched(*state, &jms_map_format, (BodyInput){.bytes = from_hex(*state, rows[i][0])},
                       rows[i][1], rows[i][2]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(values_are_read_exactly),
        ARENA_TEST(a_patch_keeps_other_bytes_and_java_types),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
