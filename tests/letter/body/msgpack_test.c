/* MessagePack's values and patches, byte by byte. Here ' stands for " in all JSON. */
#include "letter/body/formats/formats.h"
#include "support/body_format.h"
#include "support/test.h"

static void values_are_read_exactly(void **state)
{
    static const char *const rows[][2] = {
        {"93 c0 c2 c3", "[null,false,true]"},
        {"94 7f e0 d080 cfffffffffffffffff", "[127,-32,-128,18446744073709551615]"},
        {"d3 8000000000000000", "-9223372036854775808"},
        {"92 ca3dcccccd cb7ff8000000000000", "[0.1,'NaN']"},
        {"93 a2c3a9 a1ff c40100", "['é','/w==','AA==']"},
        {"d6ff 00000001", "'1970-01-01T00:00:01Z'"},
        {"d7ff 0000000400000001", "'1970-01-01T00:00:01.000000001Z'"},
        {"c70cff 00000000 ffffffffffffffff", "'1969-12-31T23:59:59Z'"},
        {"d405 01", "{'type':5,'data':'AQ=='}"},
        {"85 ff00 c4016101 c401ff02 c303 92010204", "{'-1':0,'a':1,'/w==':2,'true':3,'[1,2]':4}"},
        {"", "it is cut short"},
        {"dd ffffffff 00", "it is cut short"},
        {"c6 ffffffff 00", "it is cut short"},
        {"c1", "it has a byte that begins no value"},
        {"01 02", "it has more bytes after its value"},
        {"92 d46205 c40100",
         "it has MessagePack-CSharp's own compression, which dlo does not undo"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        BodyInput input = {.bytes = from_hex(*state, rows[i][0])};
        assert_string_equal(format_read(*state, &msgpack_format, input, NULL), rows[i][1]);
    }
}

static void nesting_is_limited_in_values_and_in_keys(void **state)
{
    for (const char *opener = "\x91\x81"; *opener; opener++) {
        g_autofree char *body = g_strnfill(100000, *opener);
        BodyInput input = {.bytes = bytes_of_string(body)};
        assert_string_equal(format_read(*state, &msgpack_format, input, NULL),
                            *opener == '\x91'
                                ? "it is nested deeper than the limit of 256 levels"
                                : "it has keys inside keys, past the limit of 4 levels");
    }
}

static void a_patch_keeps_other_bytes_and_the_type_that_fits(void **state)
{
    static const char *const rows[][3] = {
        {"82 d90161 cd0001 d90162 01", SET("/b", "-33"), "82 d90161 cd0001 d90162 d0df"},
        {"82 a161 cd0001 a162 01", MOVE("move", "/a", "/c"), "82 a162 01 a163 cd0001"},
        {"81 01 c0", SET("/2", "true") "," SET("/02", "null"), "83 01c0 02c3 a23032c0"},
        {"81 c40161 c0", SET("/b", "[]"), "82 c40161c0 c4016290"},
        {"91 01", REPLACE("/0", "18446744073709551615"), "91 cfffffffffffffffff"},
        {"91 01", REPLACE("/0", "2.0"), "91 02"},
        {"91 01", REPLACE("/0", "2.5"), "91 cb4004000000000000"},
        {"91 01", REPLACE("/0", "'1'"), "91 a131"},
        {"91 ca00000000", REPLACE("/0", "1"), "91 ca3f800000"},
        {"91 ca00000000", REPLACE("/0", "16777217"), "91 cb4170000010000000"},
        {"91 ca00000000", REPLACE("/0", "'Infinity'"), "91 ca7f800000"},
        {"91 c400", REPLACE("/0", "'AAE='"), "91 c4020001"},
        {"91 a1ff", REPLACE("/0", "'/g=='"), "91 a1fe"},
        {"91 c400", REMOVE("/0") "," SET("/0", "'a b'"), "91 a3612062"},
        {"91 d6ff00000001", REPLACE("/0", "'1970-01-01T01:00:02+01:00'"), "91 d6ff00000002"},
        {"91 d6ff00000001", REPLACE("/0", "'1969-12-31T23:59:59Z'"),
         "91 c70cff 00000000 ffffffffffffffff"},
        {"d40501", SET("/data", "'AQID'"), "c70305 010203"},
        {"91 c400", REPLACE("/0", "'a b'"), "/0 must be a string in base64"},
        {"91 d6ff00000001", REPLACE("/0", "'soon'"),
         "/0 must be a time such as 2026-11-01T10:00:00Z"},
        {"80", SET("/a~1b", "[18446744073709551616]"),
         "/a~1b/0 must be a whole number that fits in 64 bits"},
        {"80", SET("/a", "0.12345678901234567890"),
         "/a must be a number that a double holds without rounding"},
        {"d40501", REMOVE("/data"),
         "the body is an extension, so it must have only a type from -128 to 127 and data in "
         "base64"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        assert_patched(*state, &msgpack_format, (BodyInput){.bytes = from_hex(*state, rows[i][0])},
                       rows[i][1], rows[i][2]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(values_are_read_exactly),
        ARENA_TEST(nesting_is_limited_in_values_and_in_keys),
        ARENA_TEST(a_patch_keeps_other_bytes_and_the_type_that_fits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
