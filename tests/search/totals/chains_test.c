/* search/totals/chains_test.c: which letters are folded, against following every link each time. */
#include "base/clock.h"
#include "search/totals/chains.h"
#include "support/test.h"

#include <string.h>

enum {
    LETTERS_MAX = 200,
    NONE = -1
};

/* Letter n was received n minutes after the first. */
typedef struct {
    Letter *letters[LETTERS_MAX]; /* NULL when it is gone. */
    size_t load_count;
} World;

static Id id_at(int n)
{
    return id_floor((n + 1) * MINUTE_US);
}

static void add(World *world, Arena *arena, int n, int previous)
{
    Letter *letter = world->letters[n] = letter_new(arena);
    letter->id = id_format(arena, id_at(n));
    if (previous == NONE)
        return;
    letter->previous_id = id_format(arena, id_at(previous));
    if (world->letters[previous]) {
        letter->replay_count = world->letters[previous]->replay_count + 1;
        world->letters[previous]->state = STATE__STATE_DIED_AGAIN;
    }
}

static bool load(void *context, IdList ids, G_GNUC_UNUSED Arena *arena, Letter **letters,
                 G_GNUC_UNUSED Error *err)
{
    World *world = context;
    world->load_count += ids.count;
    for (size_t i = 0; i < ids.count; i++)
        letters[i] = world->letters[id_time_us(ids.items[i]) / MINUTE_US - 1];
    return true;
}

/* Folds one letter in a call of its own, and keeps the marks as the store would. */
static bool fold_alone(Chains *chains, Arena *arena, Letter *letter)
{
    bool is_folded = false;
    Error err;
    assert_ok(chains_fold(chains, &letter, 1, &is_folded, &err));
    g_autoptr(GByteArray) kept = g_byte_array_new();
    size_t count = chains_keep(chains, id_of(letter->id), kept);
    chains->earlier = (IdList){arena_copy(arena, kept->data, kept->len), count};
    chains_clear(chains);
    return is_folded;
}

static void only_the_latest_matching_letter_of_each_tree_counts(void **state)
{
    for (guint32 seed = 0; seed < 100; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(Arena) arena = arena_new();
        World world = {0};
        int roots[LETTERS_MAX];
        for (int n = 0; n < LETTERS_MAX; n++) {
            int previous =
                n > 0 && g_rand_int_range(random, 0, 4) ? g_rand_int_range(random, 0, n) : NONE;
            add(&world, arena, n, previous);
            roots[n] = previous == NONE ? n : roots[previous];
        }
        g_auto(Chains) by_one = {.load = load, .context = &world, .marks_max = LETTERS_MAX};
        g_auto(Chains) at_once = by_one;
        Letter *matching[LETTERS_MAX];
        bool expected[LETTERS_MAX];
        bool is_counted[LETTERS_MAX] = {0};
        size_t count = 0;
        for (int n = LETTERS_MAX - 1; n >= 0; n--) {
            if (g_rand_int_range(random, 0, 100) > (int)seed)
                continue;
            assert_int_equal(fold_alone(&by_one, *state, world.letters[n]), is_counted[roots[n]]);
            expected[count] = is_counted[roots[n]];
            matching[count++] = world.letters[n];
            is_counted[roots[n]] = true;
        }
        assert_in_range(world.load_count, 0, LETTERS_MAX);
        bool is_folded[LETTERS_MAX];
        Error err;
        assert_ok(chains_fold(&at_once, matching, count, is_folded, &err));
        assert_memory_equal(is_folded, expected, count);
    }
}

static void marks_that_the_scan_has_left_behind_are_dropped(void **state)
{
    World world = {0};
    g_auto(Chains) chains = {.load = load, .context = &world, .marks_max = 10};
    for (int n = 0; n < LETTERS_MAX; n++)
        add(&world, *state, n, n % 2 ? n - 1 : NONE);
    for (int n = LETTERS_MAX - 1; n >= 0; n--)
        assert_int_equal(fold_alone(&chains, *state, world.letters[n]), n % 2 == 0);
}

static void a_death_from_a_replica_whose_clock_is_behind_is_folded(void **state)
{
    World world = {0};
    g_auto(Chains) chains = {.load = load, .context = &world, .marks_max = 10};
    add(&world, *state, 5, NONE);
    add(&world, *state, 1, 5);
    assert_false(fold_alone(&chains, *state, world.letters[5]));
    assert_true(fold_alone(&chains, *state, world.letters[1]));
}

static void a_circle_counts_once(void **state)
{
    World world = {0};
    g_auto(Chains) chains = {.load = load, .context = &world, .marks_max = 10};
    add(&world, *state, 0, 1);
    add(&world, *state, 1, 0);
    add(&world, *state, 2, 2);
    assert_false(fold_alone(&chains, *state, world.letters[2]));
    assert_false(fold_alone(&chains, *state, world.letters[1]));
    assert_true(fold_alone(&chains, *state, world.letters[0]));
}

static void too_many_earlier_deaths_are_refused(void **state)
{
    World world = {0};
    g_auto(Chains) chains = {.load = load, .context = &world, .marks_max = 10};
    for (int n = 0; n < 12; n++)
        add(&world, *state, n, n - 1);
    bool is_folded = false;
    Error err;
    assert_false(chains_fold(&chains, &world.letters[11], 1, &is_folded, &err));
    assert_int_equal(err.code, ERROR_TOO_LARGE);
    assert_non_null(strstr(err.message, "at most 10 earlier deaths"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(only_the_latest_matching_letter_of_each_tree_counts),
        ARENA_TEST(marks_that_the_scan_has_left_behind_are_dropped),
        ARENA_TEST(a_death_from_a_replica_whose_clock_is_behind_is_folded),
        ARENA_TEST(a_circle_counts_once),
        ARENA_TEST(too_many_earlier_deaths_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
