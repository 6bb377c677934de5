/* job/breaker_test.c: how many failures pause a job. */
#include "job/breaker.h"

#include "job/pace.h"
#include "protobuf/proto.h"
#include "support/test.h"

static JobRecord job_with(Arena *arena, uint64_t sent, uint64_t died)
{
    JobRecord record = {.job = PROTO_NEW(arena, job)};
    Error err;
    assert_ok(pace_resolve(arena, NULL, &record.job->pace, &err));
    record.job->published = sent;
    record.job->died_again = died;
    return record;
}

static void deaths_and_a_rise_count_together(void **state)
{
    static const struct {
        uint64_t sent;
        uint64_t died;
        uint64_t rise;
        const char *detail;
    } rows[] = {
        {1, 1, 0, NULL},
        {100, 20, 0, NULL},
        {10, 0, 9, NULL},
        {100, 5, 15, NULL},
        {1, 0, 250, NULL},
        {5, 3, 0, "3 of 5 letters that it sent died again, more than 20%"},
        {10, 0, 10,
         "its targets have had 10 more failures than usual, which may be 10 letters that it sent "
         "without their replay header"},
        {100, 6, 15,
         "its targets have had 15 more failures than usual, which may be 100 letters that it sent "
         "without their replay header; 6 are known to have died again"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        SafeguardDecision decision = breaker_judge(
            *state, job_with(*state, rows[i].sent, rows[i].died).job, (JobMark){0}, rows[i].rise);
        assert_row(i, decision.pause != 0, rows[i].detail != NULL);
        if (decision.pause)
            assert_string_equal(decision.detail, rows[i].detail);
    }
}

static void deaths_that_lie_close_together_pause_a_large_job(void **state)
{
    JobRecord few = job_with(*state, 100000, 200);
    JobRecord enough = job_with(*state, 100000, 201);
    assert_int_equal(breaker_deaths_in_stretch(&few), 0);
    assert_int_equal(breaker_deaths_in_stretch(&enough), 201);
    assert_true(breaker_judge_stretch(*state, &enough, STRETCH_LETTERS).pause);
    assert_false(breaker_judge_stretch(*state, &enough, STRETCH_LETTERS + 1).pause);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(deaths_and_a_rise_count_together),
        ARENA_TEST(deaths_that_lie_close_together_pause_a_large_job),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
