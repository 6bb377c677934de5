/* job/command_test.c: every order in every state of a job. */
#include "job/command.h"

#include "job/pace.h"
#include "protobuf/proto.h"
#include "support/test.h"

static JobRecord job_in(Arena *arena, JobState state)
{
    JobRecord record = {.job = PROTO_NEW(arena, job), .now_us = HOUR_US};
    Error err;
    assert_ok(pace_resolve(arena, NULL, &record.job->pace, &err));
    record.job->state = state;
    record.job->total = 100;
    record.job->start_time = timestamp_new(arena, HOUR_US);
    record.job->expire_time = timestamp_new(arena, DAY_US);
    return record;
}

static bool apply_decision(Arena *arena, JobRecord *record, JobVerb verb, JobEffects *effects,
                           Error *err)
{
    return job_apply_order(record, &(JobOrder){.verb = verb, .actor = "ann", .note = ""}, arena,
                           effects, err);
}

/* For planned, running, paused, done and cancelled: the state after, in capitals when that is
 * audited, or "-" if it is refused. */
static void each_order_leads_from_each_state_as_listed(void **state)
{
    static const char *const rows[] = {
        [JOB_START] = "Rrpd-",  [JOB_PAUSE] = "-Pp--",    [JOB_RESUME] = "-rR--",
        [JOB_CANCEL] = "cCC-c", [JOB_SET_RATE] = "NRP--",
    };
    for (JobVerb verb = JOB_START; verb <= JOB_SET_RATE; verb++) {
        char after[] = "-----";
        for (JobState from = JOB_STATE__JOB_STATE_PLANNED; from <= JOB_STATE__JOB_STATE_CANCELLED;
             from++) {
            JobRecord record = job_in(*state, from);
            JobEffects effects;
            Error err;
            if (apply_decision(*state, &record, verb, &effects, &err))
                after[from - 1] = (effects.action ? " NRPDC" : " nrpdc")[record.job->state];
            else
                assert_int_equal(err.code, ERROR_CONFLICT);
        }
        assert_string_equal(after, rows[verb]);
    }
}

static void an_expired_plan_cannot_be_started(void **state)
{
    JobRecord record = job_in(*state, JOB_STATE__JOB_STATE_PLANNED);
    record.now_us = DAY_US;
    JobEffects effects;
    Error err;
    assert_false(apply_decision(*state, &record, JOB_START, &effects, &err));
}

static void a_resumed_canary_goes_on_by_why_it_paused(void **state)
{
    static const struct {
        PauseReason reason;
        uint64_t died;
        int64_t step;
    } rows[] = {
        {PAUSE_REASON__PAUSE_REASON_OPERATOR, 0, 2},
        {PAUSE_REASON__PAUSE_REASON_OVERFLOW, 0, 2},
        {PAUSE_REASON__PAUSE_REASON_UNVERIFIED, 0, 3},
        {PAUSE_REASON__PAUSE_REASON_UNVERIFIED, 3, 0},
        {PAUSE_REASON__PAUSE_REASON_DEATHS, 0, 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        JobRecord record = job_in(*state, JOB_STATE__JOB_STATE_RUNNING);
        job_begin_step(&record, 2);
        record.job->published = 10;
        record.job->died_again = rows[i].died;
        job_pause_for(&record, (SafeguardDecision){.pause = rows[i].reason, .detail = "why"});
        JobEffects effects;
        Error err;
        assert_ok(apply_decision(*state, &record, JOB_RESUME, &effects, &err));
        assert_row(i, record.step, rows[i].step);
    }
}

static void a_job_that_ends_keeps_only_the_news_of_an_overflow(void **state)
{
    for (PauseReason reason = PAUSE_REASON__PAUSE_REASON_OPERATOR;
         reason <= PAUSE_REASON__PAUSE_REASON_UNVERIFIED; reason++) {
        JobRecord record = job_in(*state, JOB_STATE__JOB_STATE_RUNNING);
        job_pause_for(&record, (SafeguardDecision){reason, "why"});
        assert_false(job_update_progress(&record, *state));
        record.job->published = record.job->total;
        assert_true(job_update_progress(&record, *state));
        assert_int_equal(record.job->state, JOB_STATE__JOB_STATE_DONE);
        assert_string_equal(record.job->detail,
                            reason == PAUSE_REASON__PAUSE_REASON_OVERFLOW ? "why" : "");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(each_order_leads_from_each_state_as_listed),
        ARENA_TEST(an_expired_plan_cannot_be_started),
        ARENA_TEST(a_resumed_canary_goes_on_by_why_it_paused),
        ARENA_TEST(a_job_that_ends_keeps_only_the_news_of_an_overflow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
