/* CBOR's values and patches, byte by byte, many from RFC 8949. Here ' stands for " in all JSON. */
#include "letter/body/formats/formats.h"
#include "support/body_format.h"
#include "support/test.h"

static void values_are_read_exactly(void **state)
{
    static const char *const rows[][2] = {
        {"85 f4 f5 f6 f7 f8ff", "[false,true,null,null,255]"},
        {"82 1bffffffffffffffff 3bffffffffffffffff",
         "[18446744073709551615,-18446744073709551616]"},
        {"82 c249010000000000000000 c349010000000000000000",
         "[18446744073709551616,-18446744073709551617]"},
        {"84 f93e00 f90001 f9fc00 fa47c35000", "[1.5,5.9604644775390625e-08,'-Infinity',100000]"},
        {"82 c48221196ab3 c49f2138f9ff", "[273.15,-2.50]"},
        {"82 c11a514b67b0 c1fb41d452d9ec200000",
         "['2013-03-21T20:04:00Z','2013-03-21T20:04:00.500Z']"},
        {"c1 fb41d452d9ec07e6b4", "'2013-03-21T20:04:00.123456Z'"},
        {"d864 3929b3", "'1940-10-09'"},
        {"d825 50 00112233445566778899aabbccddeeff", "'00112233-4455-6677-8899-aabbccddeeff'"},
        {"d9d9f7 d2 81 d820 6161", "['a']"},
        {"bf 7f61616162ff 5f4101420203ff 01 9fff ff", "{'ab':'AQID','1':[]}"},
        {"a3 20 00 4161 01 820102 02", "{'-1':0,'a':1,'[1,2]':2}"},
        {"9f 01", "it is cut short"},
        {"9b ffffffffffffffff", "it is cut short"},
        {"5b ffffffffffffffff", "it is cut short"},
        {"81 ff", "it has a byte that begins no value"},
        {"1c", "it has a byte that begins no value"},
        {"7f 4161 ff", "it has a string with a part of another type"},
        {"61 ff", "it has text that is not UTF-8"},
        {"c4 83 010203", "it has a malformed decimal"},
        {"c2 01", "it has a malformed bignum or decimal"},
        {"c1 60", "it has a malformed time"},
        {"01 02", "it has more bytes after its value"},
        {"82 d81c80 d81d00", "it refers back to shared values, which dlo does not follow"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        BodyInput input = {.bytes = from_hex(*state, rows[i][0])};
        assert_string_equal(format_read(*state, &cbor_format, input, NULL), rows[i][1]);
    }
}

static void nesting_is_limited_and_tags_do_not_nest(void **state)
{
    static const char *const rows[][2] = {
        {"\x81", "it is nested deeper than the limit of 256 levels"},
        {"\xa1", "it has keys inside keys, past the limit of 4 levels"},
        {"\xc6", "it is cut short"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *body = g_strnfill(1000000, *rows[i][0]);
        BodyInput input = {.bytes = bytes_of_string(body)};
        assert_string_equal(format_read(*state, &cbor_format, input, NULL), rows[i][1]);
    }
}

static void a_patch_keeps_other_bytes_and_the_type_that_fits(void **state)
{
    static const char *const rows[][3] = {
        {"d9d9f7 bf 780161 190001 6162 01 ff", SET("/b", "-25"),
         "d9d9f7 bf 780161 190001 6162 3818 ff"},
        {"a1 01 f6", SET("/-2", "true"), "a2 01f6 21f5"},
        {"81 d820 6161", REPLACE("/0", "'b'"), "81 d820 6162"},
        {"81 d820 6161", REPLACE("/0", "null"), "81 f6"},
        {"81 00", REPLACE("/0", "-18446744073709551616"), "81 3bffffffffffffffff"},
        {"81 00", REPLACE("/0", "18446744073709551616"), "81 c249010000000000000000"},
        {"81 c24101", REPLACE("/0", "-2"), "81 c34101"},
        {"81 00", REPLACE("/0", "0.10000000000000000001"), "81 c482 33 1b8ac7230489e80001"},
        {"81 c48221196ab3", REPLACE("/0", "2.5"), "81 c48221 18fa"},
        {"81 c48221196ab3", REPLACE("/0", "-0.001"), "81 c48222 20"},
        {"81 f93e00", REPLACE("/0", "1"), "81 fa3f800000"},
        {"81 f93e00", REPLACE("/0", "0.1"), "81 fb3fb999999999999a"},
        {"81 c100", REPLACE("/0", "'2013-03-21T20:04:00Z'"), "81 c11a514b67b0"},
        {"81 c100", REPLACE("/0", "'2013-03-21T20:04:00.5Z'"), "81 c1fb41d452d9ec200000"},
        {"81 d86400", REPLACE("/0", "'1940-10-09'"), "81 d8643929b3"},
        {"81 40", REPLACE("/0", "'AAE='"), "81 420001"},
        {"81 d82550 00000000000000000000000000000000",
         REPLACE("/0", "'00112233-4455-6677-8899-aabbccddeeff'"),
         "81 d82550 00112233445566778899aabbccddeeff"},
        {"81 d82550 00000000000000000000000000000000", REPLACE("/0", "'x'"), "/0 must be a UUID"},
        {"81 c060", REPLACE("/0", "'soon'"), "/0 must be a time such as 2026-11-01T10:00:00Z"},
        {"81 c100", REPLACE("/0", "'2013-03-21T20:04:00.000000001Z'"),
         "/0 must be a time that a double holds without rounding"},
        {"81 40", REPLACE("/0", "'a b'"), "/0 must be a string in base64"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        assert_patched(*state, &cbor_format, (BodyInput){.bytes = from_hex(*state, rows[i][0])},
                       rows[i][1], rows[i][2]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(values_are_read_exactly),
        ARENA_TEST(nesting_is_limited_and_tags_do_not_nest),
        ARENA_TEST(a_patch_keeps_other_bytes_and_the_type_that_fits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
