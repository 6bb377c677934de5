/* The writer's short cuts give what printf and a byte-by-byte escape would. */
#include "base/number.h"
#include "letter/body/scalars.h"
#include "support/test.h"

#include <math.h>

static BodyWriter writer_of(GString *json)
{
    return (BodyWriter){.json = g_string_truncate(json, 0), .bytes_max = 1 << 20};
}

static void check_real(GString *json, double value, bool is_float)
{
    BodyWriter out = writer_of(json);
    assert_true(is_float ? body_put_float(&out, (float)value) : body_put_double(&out, value));
    char shortest[G_ASCII_DTOSTR_BUF_SIZE];
    int digits = 0;
    do
        g_snprintf(shortest, sizeof shortest, "%.*g", ++digits, value);
    while ((is_float ? strtof(shortest, NULL) : strtod(shortest, NULL)) != value);

    ExactNumber written;
    ExactNumber expected;
    JsonValue scanned;
    assert_true(json_scan(bytes_of_string(json->str), &scanned));
    assert_true(number_parse(scanned, &written));
    assert_true(number_parse(bytes_of_string(shortest), &expected));
    if (number_compare(&written, &expected) != 0)
        assert_string_equal(json->str, shortest);
}

static void a_real_has_the_fewest_digits_that_give_it_back(void **state)
{
    (void)state;
    g_autoptr(GString) json = g_string_new("");
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < 20000; i++) {
        double values[] = {
            ldexp(g_rand_double_range(random, -1, 1), g_rand_int_range(random, -20, 60)),
            g_rand_int_range(random, 0, 10000000) / pow(10, g_rand_int_range(random, 0, 12)),
            ldexp(1, (int)(i % 80) - 20),
        };
        double value = values[i % G_N_ELEMENTS(values)];
        check_real(json, value, false);
        check_real(json, (float)value, true);
    }
    BodyWriter out = writer_of(json);
    assert_true(body_put_double(&out, -0.0) && body_put_double(&out, 100) &&
                body_put_float(&out, 0.05F) && body_put_int(&out, INT64_MIN));
    assert_string_equal(json->str, "-0,100,0.05,-9223372036854775808");
}

static void a_byte_is_escaped_wherever_it_stands(void **state)
{
    g_autoptr(GString) json = g_string_new("");
    for (unsigned byte = 0; byte <= 0xff; byte++) {
        BodyWriter out = writer_of(json);
        assert_true(body_put_text(&out, bytes_of(&(uint8_t){(uint8_t)byte}, 1)));
        const char *alone = arena_copy(*state, json->str + 1, json->len - 2);
        for (int at = 0; at < 18; at++) {
            char text[] = "aaaaaaaaaaaaaaaaaa";
            text[at] = (char)byte;
            out = writer_of(json);
            assert_true(body_put_text(&out, bytes_of(text, sizeof text - 1)));
            assert_string_equal(
                json->str, arena_printf(*state, "\"%.*s%s%s\"", at, text, alone, text + at + 1));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_real_has_the_fewest_digits_that_give_it_back),
        ARENA_TEST(a_byte_is_escaped_wherever_it_stands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
