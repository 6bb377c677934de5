/* simulation/ledger_test.c: whatever consumers, operators and rules do, each payment is processed
 * once or is open in dlo, and none twice unless a named hazard or a counted resend allowed it.
 * DLO_SEEDS=N runs more seeds. */
#include "simulation/world.h"

#include "base/clock.h"
#include "support/test.h"

enum {
    SEEDS = 10000,
    ACTIONS = 14,
};

bool world_chance(World *world, int percent)
{
    return g_rand_int_range(world->random, 0, 100) < percent;
}

void world_schedule(World *world, void (*happen)(World *, void *), void *subject)
{
    Event event = {happen, subject, world_chance(world, 15)};
    ARENA_APPEND(world->arena, world->events, world->event_count, event);
}

static void pass_time(World *world)
{
    world->store.now_us +=
        world_chance(world, 1) ? HOUR_US : g_rand_int_range(world->random, 1001, 300000);
}

static void let_something_happen(World *world)
{
    pass_time(world);
    if (world->event_count == 0)
        return;
    Event *chosen = &world->events[g_rand_int_range(world->random, 0, (int)world->event_count)];
    Event event = *chosen;
    if (event.is_slow && world_chance(world, 90))
        return;
    *chosen = world->events[--world->event_count];
    event.happen(world, event.subject);
}

static void act(World *world)
{
    static const Inclusion hazards[] = {INCLUSION__INCLUSION_DOUBTFUL,
                                        INCLUSION__INCLUSION_REPLAYED, INCLUSION__INCLUSION_FAN_OUT,
                                        INCLUSION__INCLUSION_NO_WAY_BACK};
    pass_time(world);
    Accepted accepted = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(hazards); i++)
        if (world_chance(world, i < 2 ? 2 : 30))
            accepted |= hazards_accepted(&hazards[i], 1);
    if (world_chance(world, 25))
        rule_compensates(world);
    else
        operator_replays(world, accepted, world_chance(world, 20));
}

static bool is_open_in_dlo(World *world, const Payment *payment)
{
    for (size_t i = 0; i < world->store.count; i++) {
        const Letter *letter = world->store.letters[i]->letter;
        if (letter->state == STATE__STATE_OPEN && payment_of(world, letter->message) == payment)
            return true;
    }
    return false;
}

/* NULL when it balances. */
static const char *check_ledger(World *world)
{
    for (const Payment *payment = world->payments; payment < world->payments + PAYMENTS;
         payment++) {
        const char *fault =
            payment->processed > 1 + payment->repeats_allowed ? "processed twice"
            : payment->mailed > 1 + payment->mails_allowed    ? "mailed twice"
            : payment->processed == 0 && !payment->may_be_lost && !is_open_in_dlo(world, payment)
                ? "lost"
                : NULL;
        if (fault)
            return arena_printf(world->arena, "payment %td was %s", payment - world->payments,
                                fault);
    }
    return NULL;
}

typedef struct {
    int unbalanced;
    int processed;
    int letters;
    int doubtful;
} Totals;

static void play(guint32 seed, bool ignores_doubt, Totals *totals)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GString) story = g_string_new(NULL);
    World world = {.arena = arena,
                   .random = random,
                   .story = story,
                   .ignores_doubt = ignores_doubt,
                   .store = {arena, 1790000000 * SECOND_US, .pairing_window_us = 10 * MINUTE_US}};
    consumers_choose_habits(&world);
    for (int i = 0; i < PAYMENTS; i++)
        consumers_produce(&world, i);
    for (int i = 0; i < ACTIONS; i++) {
        for (int steps = g_rand_int_range(random, 0, 30); steps > 0; steps--)
            let_something_happen(&world);
        act(&world);
    }
    while (world.event_count > 0)
        let_something_happen(&world);

    const char *fault = check_ledger(&world);
    if (fault && !ignores_doubt && totals->unbalanced == 0)
        g_printerr("%sseed %u: %s\n", story->str, seed, fault);
    totals->unbalanced += fault != NULL;
    for (int i = 0; i < PAYMENTS; i++)
        totals->processed += world.payments[i].processed > 0;
    for (size_t i = 0; i < world.store.count; i++)
        totals->doubtful += world.store.letters[i]->status.doubt != DOUBT__DOUBT_UNSPECIFIED;
    totals->letters += (int)world.store.count;
}

static void every_payment_is_processed_once_or_is_open(G_GNUC_UNUSED void **state)
{
    const char *wanted = g_getenv("DLO_SEEDS");
    guint32 seeds = wanted ? (guint32)g_ascii_strtoull(wanted, NULL, 10) : SEEDS;
    Totals totals = {0};
    for (guint32 seed = 1; seed <= seeds; seed++)
        play(seed, false, &totals);
    print_message("%u seeds: %d payments processed, %d letters, %d of them doubtful\n", seeds,
                  totals.processed, totals.letters, totals.doubtful);
    assert_int_equal(totals.unbalanced, 0);
    /* Doubting everything, or sending nothing, would balance too. */
    assert_in_range(totals.processed, seeds * PAYMENTS / 2, seeds * PAYMENTS);
    assert_in_range(totals.doubtful, 1, totals.letters / 3);
}

static void the_ledger_notices_a_dlo_that_sends_doubtful_letters(G_GNUC_UNUSED void **state)
{
    Totals totals = {0};
    for (guint32 seed = 1; seed <= 50; seed++)
        play(seed, true, &totals);
    assert_true(totals.unbalanced > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_payment_is_processed_once_or_is_open),
        cmocka_unit_test(the_ledger_notices_a_dlo_that_sends_doubtful_letters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
