/* base/clock_test.c: times, durations and the ids that are made of them. */
#include "base/clock.h"
#include "base/id.h"
#include "support/test.h"

static void times_are_read_as_people_write_them(void **state)
{
    static const char *const same[] = {"2026-11-01", "2026-11-01T00:00:00Z", "2026-11-01t00:00:00z",
                                       "2026-11-01 00:00", "2026-11-01T08:00+08:00"};
    static const char *const refused[] = {"", "01/02/2026", "2026-02-30", "2026-11", "yesterday"};
    int64_t time_us = 0;
    Error err;
    for (size_t i = 0; i < G_N_ELEMENTS(same); i++) {
        assert_ok(time_parse(same[i], &time_us, &err));
        assert_string_equal(time_format(*state, time_us), "2026-11-01T00:00:00Z");
    }
    assert_int_equal(month_start_us(month_of(time_us + DAY_US)), time_us);
    assert_string_equal(month_format(*state, month_of(time_us - 1)), "2026-10");
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
        assert_false(time_parse(refused[i], &time_us, &err));
}

static void durations_need_a_unit(void **state)
{
    static const char *const pairs[][2] = {{"90s", "1m30s"},   {"1H30M", "1h30m"}, {"0.5d", "12h"},
                                           {"250ms", "250ms"}, {"2w", "14d"},      {"0", "0s"}};
    static const char *const refused[] = {"", "10", "-1s", "1.2.3s", "s", "5 m", "9999999d"};
    int64_t duration_us = 0;
    Error err;
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        assert_ok(duration_parse(pairs[i][0], &duration_us, &err));
        assert_string_equal(duration_format(*state, duration_us), pairs[i][1]);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
        assert_false(duration_parse(refused[i], &duration_us, &err));
}

static void an_id_keeps_its_microsecond_and_lies_between_its_floors(void **state)
{
    for (int64_t time_us = 1793491200000000 - 1500; time_us < 1793491200000000 + 1500; time_us++) {
        Id id = id_new(time_us);
        assert_int_equal(id_time_us(id), time_us);
        assert_true(id_compare(id_floor(time_us), id) < 0 &&
                    id_compare(id, id_floor(time_us + 1)) < 0);
        assert_true(id_compare(id_new_after(id, time_us - SECOND_US), id) > 0);
        assert_true(id_equal(id_of(id_format(*state, id)), id));
        assert_int_equal(id_format(*state, id)[14], '7');
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(times_are_read_as_people_write_them),
        ARENA_TEST(durations_need_a_unit),
        ARENA_TEST(an_id_keeps_its_microsecond_and_lies_between_its_floors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
