/* job/canary_test.c: when a step passes, waits or pauses. */
#include "job/canary.h"

#include "job/pace.h"
#include "protobuf/proto.h"
#include "support/test.h"

/* A first step of ten letters, all sent, and watched for the default 30 seconds. */
typedef struct {
    Arena *arena;
    JobRecord record;
    StepWatch watch;
    Drain drain;
    uint64_t rise;
    const Target *unread;
    uint64_t confirmed;
    uint64_t unconfirmed;
} Step10;

static Step10 step_of_ten(Arena *arena)
{
    Step10 step = {.arena = arena, .record.job = PROTO_NEW(arena, job), .drain = DRAIN__INIT};
    Error err;
    assert_ok(pace_resolve(arena, NULL, &step.record.job->pace, &err));
    step.record.job->pace->canary = step.record.job->published = 10;
    step.drain.state = DRAIN_STATE__DRAIN_STATE_RUNNING;
    return step;
}

/* A depth of -1 is a broker that tells none. */
static const char *verdict(Step10 *step, int64_t second, int64_t depth)
{
    StepEvidence evidence = {.now_us = HOUR_US + second * SECOND_US,
                             .deepest = depth < 0 ? NULL : PROTO_NEW(step->arena, target),
                             .depth = MAX(depth, 0),
                             .drain = &step->drain,
                             .rise = step->rise,
                             .unread = step->unread,
                             .confirmed = step->confirmed,
                             .unconfirmed = step->unconfirmed};
    SafeguardDecision decision = canary_judge(&step->watch, &step->record, &evidence, step->arena);
    if (decision.pause)
        return proto_enum_word(step->arena, &pause_reason__descriptor, (int)decision.pause);
    return decision.detail ? "waits" : "passes";
}

static void the_watch_counts_from_when_the_step_was_consumed(void **state)
{
    Step10 step = step_of_ten(*state);
    assert_int_equal(canary_room(&step.record), 0);
    assert_string_equal(verdict(&step, 0, 10), "waits");
    assert_string_equal(verdict(&step, 25, 5), "waits");
    assert_string_equal(verdict(&step, 50, 0), "waits");
    assert_string_equal(verdict(&step, 79, 400), "waits");
    assert_string_equal(verdict(&step, 80, 400), "passes");
}

static void a_target_that_stops_emptying_is_unverified(void **state)
{
    Step10 step = step_of_ten(*state);
    assert_string_equal(verdict(&step, 0, 10), "waits");
    assert_string_equal(verdict(&step, 5, 3), "waits");
    assert_string_equal(verdict(&step, 35, 3), "unverified");
}

static void deaths_above_the_limit_end_the_watch_at_once(void **state)
{
    Step10 step = step_of_ten(*state);
    step.record.job->died_again = 2;
    assert_string_equal(verdict(&step, 0, -1), "waits");
    step.record.job->died_again = 3;
    assert_string_equal(verdict(&step, 1, -1), "deaths");
}

static void a_drain_must_be_up_and_have_caught_up(void **state)
{
    Step10 step = step_of_ten(*state);
    assert_string_equal(verdict(&step, 0, -1), "waits");
    step.drain.backlog = 7;
    assert_string_equal(verdict(&step, 31, -1), "waits");
    assert_string_equal(verdict(&step, 60, -1), "unverified");
    step.drain.backlog = 0;
    assert_string_equal(verdict(&step, 60, -1), "passes");
    step.drain.state = DRAIN_STATE__DRAIN_STATE_HOLDING;
    assert_string_equal(verdict(&step, 60, -1), "unverified");
}

static void a_rise_in_failures_counts_once_the_watch_is_over(void **state)
{
    Step10 step = step_of_ten(*state);
    step.rise = 3;
    assert_string_equal(verdict(&step, 0, 0), "waits");
    assert_string_equal(verdict(&step, 30, 0), "deaths");
    step.rise = 2;
    assert_string_equal(verdict(&step, 30, 0), "passes");
}

static void a_target_that_tells_no_depth_must_be_seen_empty(void **state)
{
    Step10 step = step_of_ten(*state);
    step.unread = PROTO_NEW(*state, target);
    assert_string_equal(verdict(&step, 0, -1), "waits");
    assert_string_equal(verdict(&step, 30, -1), "unverified");
}

static void
a_drain_counts_unless_the_targets_deaths_are_known_to_go_elsewhere(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *broker;
        const char *origin;
        size_t known_sources;
        bool reads_a_source;
        bool counts;
    } rows[] = {
        {"rabbit", NULL, 0, false, true},    {"rabbit", NULL, 1, true, true},
        {"rabbit", "pay", 1, false, true},   {"rabbit", NULL, 1, false, false},
        {"rabbit", "ship", 0, false, false}, {"kafka", NULL, 0, false, false},
    };
    Target target = {.broker = "rabbit", .queue = "pay"};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        DrainFacts drain = {&(Drain){.broker = rows[i].broker}, rows[i].origin,
                            rows[i].reads_a_source};
        assert_row(i,
                   drain_may_serve(&drain, &(TargetSources){&target, NULL, rows[i].known_sources}),
                   rows[i].counts);
    }
}

static void a_drain_that_is_down_does_worse_than_one_that_is_behind(G_GNUC_UNUSED void **state)
{
    Drain idle = {.state = DRAIN_STATE__DRAIN_STATE_RUNNING};
    Drain behind = {.state = DRAIN_STATE__DRAIN_STATE_RUNNING, .backlog = 5};
    Drain down = {.state = DRAIN_STATE__DRAIN_STATE_DOWN};
    assert_ptr_equal(drain_worse(NULL, &idle), &idle);
    assert_ptr_equal(drain_worse(&idle, &behind), &behind);
    assert_ptr_equal(drain_worse(&down, &behind), &down);
}

static void confirmations_decide_where_consumers_give_them(void **state)
{
    static const struct {
        uint64_t confirmed, unconfirmed, died;
        int64_t depth;
        const char *at_once, *after_the_watch;
    } rows[] = {
        {10, 0, 0, 500, "passes", "passes"}, {8, 0, 2, 500, "passes", "passes"},
        {7, 0, 3, 0, "deaths", "deaths"},    {0, 10, 0, 0, "waits", "unverified"},
        {7, 2, 1, 0, "waits", "unverified"}, {9, 1, 0, 0, "waits", "passes"},
        {9, 1, 0, 1, "waits", "unverified"}, {5, 0, 0, 0, "waits", "passes"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        Step10 step = step_of_ten(*state);
        step.confirmed = rows[i].confirmed;
        step.unconfirmed = rows[i].unconfirmed;
        step.record.job->died_again = rows[i].died;
        assert_string_equal(verdict(&step, 0, rows[i].depth), rows[i].at_once);
        assert_string_equal(verdict(&step, 30, rows[i].depth), rows[i].after_the_watch);
    }
}

static void the_watch_goes_on_while_confirmations_come(void **state)
{
    Step10 step = step_of_ten(*state);
    step.unconfirmed = 10;
    assert_string_equal(verdict(&step, 0, 0), "waits");
    step.confirmed = step.unconfirmed = 5;
    assert_string_equal(verdict(&step, 40, 0), "waits");
    assert_string_equal(verdict(&step, 70, 0), "unverified");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(the_watch_counts_from_when_the_step_was_consumed),
        ARENA_TEST(a_target_that_stops_emptying_is_unverified),
        ARENA_TEST(deaths_above_the_limit_end_the_watch_at_once),
        ARENA_TEST(a_drain_must_be_up_and_have_caught_up),
        ARENA_TEST(a_rise_in_failures_counts_once_the_watch_is_over),
        ARENA_TEST(a_target_that_tells_no_depth_must_be_seen_empty),
        ARENA_TEST(a_drain_counts_unless_the_targets_deaths_are_known_to_go_elsewhere),
        ARENA_TEST(a_drain_that_is_down_does_worse_than_one_that_is_behind),
        ARENA_TEST(confirmations_decide_where_consumers_give_them),
        ARENA_TEST(the_watch_goes_on_while_confirmations_come),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
