/* job/rise_test.c: failures after a replay, against those before it. */
#include "job/rise.h"

#include "support/test.h"

#include <math.h>

/* The job begins at time 0. */
typedef struct {
    double from_s;
    double to_s;
    int count; /* Evenly spread. */
} Flow;

static Failures failures_of(Arena *arena, const Flow *flows, int64_t from_us, int64_t to_us)
{
    int64_t *times_us = NULL;
    size_t count = 0;
    for (const Flow *flow = flows; flow->count > 0; flow++) {
        for (int i = 0; i < flow->count; i++) {
            int64_t at_us =
                (int64_t)((flow->from_s + (flow->to_s - flow->from_s) * i / flow->count) *
                          SECOND_US);
            if (at_us >= from_us && at_us < to_us)
                ARENA_APPEND(arena, times_us, count, at_us);
        }
    }
    return (Failures){from_us, to_us, times_us, count};
}

static void only_a_steady_background_excuses_failures(void **state)
{
    static const struct {
        Flow flows[4];
        uint64_t least;
        uint64_t most;
    } rows[] = {
        {{{0, 0.1, 10}}, 10, 10},
        /* The incident itself, just before the job or long before. */
        {{{-0.3, -0.2, 200}, {0, 0.1, 10}}, 10, 10},
        {{{-3, 0, 600}, {0, 2, 10}}, 10, 10},
        {{{-500, -100, 4000}, {0, 0.1, 10}}, 3, 10},
        /* A background that is old, or young, or that the incident interrupts. */
        {{{-500, 3, 5000}}, 0, 0},
        {{{-2, 3, 50}}, 0, 0},
        {{{-10, 3, 130}, {-1, -0.9, 5000}}, 0, 0},
        {{{-500, 3, 5000}, {0, 1, 100}}, 50, 100},
        {{{-500, 3, 2500}, {0, 0.1, 10}}, 3, 10},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        Failures before = failures_of(*state, rows[i].flows, -BACKGROUND_US, 0);
        Failures during = failures_of(*state, rows[i].flows, 0, 3 * SECOND_US);
        uint64_t rise = rise_above_background(&before, &during);
        assert_row(i, (int64_t)rise, (int64_t)CLAMP(rise, rows[i].least, rows[i].most));
    }
}

static Failures random_failures(Arena *arena, GRand *random, double rate, int64_t from_us,
                                int64_t to_us)
{
    int64_t *times_us = NULL;
    size_t count = 0;
    for (int64_t at_us = from_us;
         (at_us -= (int64_t)(log(1 - g_rand_double(random)) / rate * SECOND_US)) < to_us;)
        ARENA_APPEND(arena, times_us, count, at_us);
    return (Failures){from_us, to_us, times_us, count};
}

/* A canary of 10 letters pauses for a rise of 3. */
static void a_random_background_stops_under_two_good_canaries_in_a_hundred(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int stopped = 0;
    for (int i = 0; i < 1000; i++) {
        double rate = pow(10, g_rand_double_range(random, -2, 1));
        Failures before = random_failures(*state, random, rate, -BACKGROUND_US, 0);
        Failures during = random_failures(*state, random, rate, 0, 30 * SECOND_US);
        stopped += rise_above_background(&before, &during) >= 3;
    }
    print_message("%d of 1000 were stopped\n", stopped);
    assert_in_range(stopped, 0, 19);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(only_a_steady_background_excuses_failures),
        ARENA_TEST(a_random_background_stops_under_two_good_canaries_in_a_hundred),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
