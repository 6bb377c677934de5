/* Decimals, times and numbers go to JSON and come back without losing a digit. */
#include "letter/body/scalars.h"
#include "support/test.h"

#include <string.h>

#define WRITTEN(arena, put, ...)                                                                   \
    ({                                                                                             \
        g_autoptr(GString) json = g_string_new("");                                                \
        BodyWriter out = {.json = json, .bytes_max = 1 << 20, .err = &(Error){0}};                 \
        arena_strdup(arena, put(&out, __VA_ARGS__) ? json->str : out.err->message);                \
    })

static void decimals_keep_their_digits_both_ways(void **state)
{
    const struct {
        Bytes unscaled;
        int32_t scale;
        const char *json;
    } rows[] = {
        {BYTES("\x04\xe2"), 2, "12.50"},
        {BYTES("\xff"), 3, "-0.001"},
        {BYTES("\x00"), 2, "0.00"},
        {BYTES("\x80"), 0, "-128"},
        {BYTES("\x00\x80"), 0, "128"},
        {BYTES("\x07"), -3, "7e3"},
        {BYTES("\x07"), INT32_MAX, "7e-2147483647"},
        {BYTES("\x80\0\0\0\0\0\0\0"), 1, "-922337203685477580.8"},
        {BYTES("\xff\0\0\0\0\0\0\0\0"), 4, "-1844674407370955.1616"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        Error err;
        Bytes back;
        assert_string_equal(WRITTEN(*state, body_put_decimal, rows[i].unscaled, rows[i].scale),
                            rows[i].json);
        assert_ok(scalar_to_decimal(*state, bytes_of_string(rows[i].json), rows[i].scale, 0, &back,
                                    &err));
        assert_bytes(back, rows[i].unscaled);
    }
}

static void a_decimal_is_refused_rather_than_rounded(void **state)
{
    Error err;
    Bytes unscaled;
    assert_ok(scalar_to_decimal(*state, BYTES("\"99.990\""), 2, 4, &unscaled, &err));
    assert_false(scalar_to_decimal(*state, BYTES("1.005"), 2, 4, &unscaled, &err));
    assert_string_equal(err.message, "must have at most 2 decimal places");
    assert_false(scalar_to_decimal(*state, BYTES("100"), 2, 4, &unscaled, &err));
    assert_string_equal(err.message, "must have at most 2 digits before the point");
    assert_false(scalar_to_decimal(*state, BYTES("1e99999999999999999999"), 2, 0, &unscaled, &err));

    uint8_t huge[DECIMAL_BYTES_MAX + 1] = {0xff, 0x80};
    Bytes bytes = bytes_of(huge, sizeof huge);
    assert_int_equal(strlen(WRITTEN(*state, body_put_decimal, bytes, 2)), 1235);
    huge[0] = 1;
    assert_string_equal(WRITTEN(*state, body_put_decimal, bytes, 2),
                        "it has a number longer than the limit of 512 bytes");
}

static void times_keep_their_nanoseconds_both_ways(void **state)
{
    const struct {
        BodyTime time;
        TimeForm form;
        const char *json;
    } rows[] = {
        {{1793527200, 0}, TIME_INSTANT, "\"2026-11-01T10:00:00Z\""},
        {{-1, 250000000}, TIME_INSTANT, "\"1969-12-31T23:59:59.250Z\""},
        {{253402300799, 999999999}, TIME_INSTANT, "\"9999-12-31T23:59:59.999999999Z\""},
        {{-62135596800, 1000}, TIME_LOCAL, "\"0001-01-01T00:00:00.000001\""},
        {{951782400, 0}, TIME_DATE, "\"2000-02-29\""},
        {{86399, 0}, TIME_OF_DAY, "\"23:59:59\""},
        {{86400, 0}, TIME_OF_DAY, "86400"},
        {{253402300800, 500000000}, TIME_INSTANT, "253402300800.500"},
        {{INT64_MIN, 1}, TIME_INSTANT, "-9223372036854775807.999999999"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        Error err;
        BodyTime back = rows[i].time;
        assert_string_equal(WRITTEN(*state, body_put_time, rows[i].time, rows[i].form),
                            rows[i].json);
        assert_row(i, scalar_to_time(bytes_of_string(rows[i].json), rows[i].form, &back, &err),
                   rows[i].json[0] == '"');
        assert_row(i, back.seconds, rows[i].time.seconds);
        assert_row(i, back.nanos, rows[i].time.nanos);
    }
}

static void an_instant_needs_a_zone_and_a_real_date(void **state)
{
    (void)state;
    Error err;
    BodyTime time;
    assert_ok(scalar_to_time(BYTES("\"2026-11-01t11:30:00.5+01:30\""), TIME_INSTANT, &time, &err));
    assert_int_equal(time.seconds, 1793527200);
    assert_int_equal(time.nanos, 500000000);
    const char *wrong[] = {"\"2026-11-01T10:00:00\"",
                           "\"2026-02-29T10:00:00Z\"",
                           "\"2026-11-01T10:00:00.0000000001Z\"",
                           "\"2026-11-01T10:00:00.Z\"",
                           "\"2026-11-01T10:00:00Z\\u0000\"",
                           "\"0001-01-01T00:00:00+01:00\"",
                           "{"};
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++)
        assert_row(i, scalar_to_time(bytes_of_string(wrong[i]), TIME_INSTANT, &time, &err), false);
    assert_string_equal(err.message, "must be a time such as 2026-11-01T10:00:00Z");
}

static void a_number_fits_only_with_all_its_digits(void **state)
{
    (void)state;
    const struct {
        const char *json;
        bool is_int, is_uint, is_float, is_double;
    } rows[] = {
        {"-0", true, true, true, true},
        {"\"1.50e2\"", true, true, true, true},
        {"0.1", false, false, true, true},
        {"0.10000000000000001", false, false, false, true},
        {"16777217", true, true, false, true},
        {"9007199254740993", true, true, false, false},
        {"-9223372036854775808", true, false, true, true},
        {"9223372036854775808", false, true, true, true},
        {"18446744073709551616", false, false, true, true},
        {"1e39", false, false, false, true},
        {"1e-999", false, false, false, false},
        {"\"-Infinity\"", false, false, true, true},
        {"\"0x10\"", false, false, false, false},
        {"true", false, false, false, false},
        {"[", false, false, false, false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        Error err;
        JsonValue json = bytes_of_string(rows[i].json);
        assert_row(i, scalar_to_int(json, INT64_MIN, INT64_MAX, &(int64_t){0}, &err),
                   rows[i].is_int);
        assert_row(i, scalar_to_uint(json, UINT64_MAX, &(uint64_t){0}, &err), rows[i].is_uint);
        assert_row(i, scalar_to_float(json, &(float){0}, &err), rows[i].is_float);
        assert_row(i, scalar_to_double(json, &(double){0}, &err), rows[i].is_double);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(decimals_keep_their_digits_both_ways),
        ARENA_TEST(a_decimal_is_refused_rather_than_rounded),
        ARENA_TEST(times_keep_their_nanoseconds_both_ways),
        cmocka_unit_test(an_instant_needs_a_zone_and_a_real_date),
        cmocka_unit_test(a_number_fits_only_with_all_its_digits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
