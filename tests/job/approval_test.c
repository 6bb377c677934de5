/* job/approval_test.c: which jobs wait, who is a second person, and what answers do. */
#include "job/approval.h"

#include "job/command.h"
#include "job/pace.h"
#include "protobuf/proto.h"
#include "support/test.h"

static ExactSum exactly(const char *text)
{
    ExactSum sum = {0};
    assert_true(sum_restore(text, &sum));
    return sum;
}

/* Without a count where `above` is negative, and without a sum where `above_sum` is NULL. */
static ApprovalPolicy policy_of(int64_t above, const char *above_sum)
{
    return (ApprovalPolicy){.has_above = above >= 0,
                            .above = MAX(above, 0),
                            .sum.text = above_sum ? "body./amount" : NULL,
                            .sum_limit = exactly(above_sum ? above_sum : "0"),
                            .window_us = HOUR_US,
                            .expiry_us = DAY_US};
}

static void a_job_waits_exactly_as_listed(void **state)
{
    static const struct {
        int64_t above;
        const char *above_sum;
        bool is_erasure;
        uint64_t letters;
        const char *amount;
        uint64_t unsummed;
        uint64_t recent_letters;
        const char *recent_amount;
        const char *reason;
    } rows[] = {
        {-1, NULL, false, 1000000, "1e30", 5, 0, "0", NULL},
        {10, NULL, false, 10, "0", 0, 0, "0", NULL},
        {10, NULL, false, 11, "0", 0, 0, "0", "its 11 letters are above the limit of 10"},
        {10, NULL, true, 11, "0", 0, 5, "0", "its 11 letters are above the limit of 10"},
        {0, NULL, false, 1, "0", 0, 0, "0", "its 1 letter is above the limit of 0"},
        {10, NULL, false, 4, "0", 0, 6, "0", NULL},
        {10, NULL, false, 5, "0", 0, 6, "0",
         "its 5 letters are above the limit of 10, together with the 6 that went without approval "
         "in the last 1h"},
        {10, NULL, true, 0, "0", 0, 50, "0", NULL},
        {10, NULL, false, 1, "0", 1, 0, "0", NULL},
        {-1, "0.3", false, 2, "0.2", 0, 1, "0.1", NULL},
        {-1, "0.3", false, 2, "0.30000000000000000001", 0, 0, "0",
         "its sum of body./amount, 0.30000000000000000001, is above the limit of 0.3"},
        {100, "500", false, 1, "0.01", 0, 1, "500",
         "its sum of body./amount, 0.01, is above the limit of 500, together with the 500 that "
         "went without approval in the last 1h"},
        {100, "500", false, 1, "0", 0, 1, "600", NULL},
        {100, "500", false, 3, "1", 2, 0, "0",
         "dlo cannot tell what body./amount will be in 2 of its letters, so their sum may be above "
         "the limit of 500"},
        {100, "500", true, 3, "900", 3, 0, "0", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        ApprovalPolicy policy = policy_of(rows[i].above, rows[i].above_sum);
        Weight job = {rows[i].letters, "body./amount", exactly(rows[i].amount), rows[i].unsummed};
        Weight recent = {rows[i].recent_letters, .amount = exactly(rows[i].recent_amount)};
        const char *reason = approval_reason(*state, &policy, rows[i].is_erasure, &job, &recent);
        assert_string_equal(reason ? reason : "none", rows[i].reason ? rows[i].reason : "none");
    }
}

static void a_plan_that_added_up_another_field_waits(void **state)
{
    ApprovalPolicy policy = policy_of(-1, "500");
    static const char *const fields[] = {NULL, "", "body./fee"};
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        assert_string_equal(approval_reason(*state, &policy, false,
                                            &(Weight){1, .sum_field = fields[i]}, &(Weight){0}),
                            "it was planned before the config had a limit for body./amount");
}

static void one_name_or_one_subject_is_one_person(void **state)
{
    static const struct {
        const char *name;
        const char *subject;
        bool is_same;
    } rows[] = {
        {"Zoë", "other", true}, {"ZOË", NULL, true},     {"zoe\xcc\x88", "", true},
        {" zoë ", NULL, true},  {"renamed", "u1", true}, {"Zoe", "u2", false},
        {"u1", "Zoë", false},   {"bob", "U1", false},    {"\xff", NULL, false},
    };
    Numbers zoe = person_keys(*state, "Zoë", "u1");
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        assert_int_equal(person_is_among(person_keys(*state, rows[i].name, rows[i].subject), zoe),
                         rows[i].is_same);
}

/* The action of its audit entry, "nothing" without one, or how it was refused. */
static const char *give(Arena *arena, JobRecord *record, const char *actor, JobOrder order)
{
    ApprovalPolicy policy = policy_of(10, NULL);
    order.actor = actor;
    order.note = "";
    order.person = person_keys(arena, actor, NULL);
    order.may_erase = g_str_has_prefix(actor, "admin");
    order.policy = &policy;
    JobEffects effects;
    Error err;
    if (!job_apply_order(record, &order, arena, &effects, &err))
        return err.code == ERROR_FORBIDDEN ? "forbidden" : "conflict";
    return effects.action ? effects.action : "nothing";
}

/* Planned by "planner" at 5 a second, and started by "admin-starter". */
static JobRecord waiting_job(Arena *arena, bool is_erasure)
{
    JobRecord record = {.job = PROTO_NEW(arena, job),
                        .now_us = HOUR_US,
                        .authors = person_keys(arena, "planner", NULL),
                        .weight.letters = 11};
    Job *job = record.job;
    Error err;
    assert_ok(pace_resolve(arena, NULL, &job->pace, &err));
    job->pace->rate = 5;
    job->state = JOB_STATE__JOB_STATE_PLANNED;
    job->total = 11;
    job->erasure = is_erasure;
    job->expire_time = timestamp_new(arena, DAY_US);
    assert_string_equal(give(arena, &record, "admin-starter", (JobOrder){.verb = JOB_START}),
                        "request");
    assert_int_equal(job->state, JOB_STATE__JOB_STATE_AWAITING_APPROVAL);
    assert_int_equal(record.due_at_us, 0);
    return record;
}

static void only_a_second_person_in_time_sets_it_running(void **state)
{
    static const struct {
        bool is_erasure;
        bool is_late;
        const char *actor;
        JobVerb verb;
        const char *outcome;
        const char *after;
    } rows[] = {
        {false, false, "bob", JOB_APPROVE, "approve", "running"},
        {false, false, "bob", JOB_REJECT, "reject", "cancelled"},
        {false, false, "Planner", JOB_APPROVE, "forbidden", "awaiting_approval"},
        {false, false, "admin-STARTER", JOB_APPROVE, "forbidden", "awaiting_approval"},
        {false, false, "planner", JOB_REJECT, "forbidden", "awaiting_approval"},
        {false, false, "planner", JOB_CANCEL, "cancel", "cancelled"},
        {false, false, "bob", JOB_START, "nothing", "awaiting_approval"},
        {false, false, "bob", JOB_PAUSE, "conflict", "awaiting_approval"},
        {false, false, "bob", JOB_RESUME, "conflict", "awaiting_approval"},
        {false, false, "bob", JOB_SET_RATE, "conflict", "awaiting_approval"},
        {false, false, "dlo", JOB_EXPIRE, "nothing", "awaiting_approval"},
        {false, true, "bob", JOB_APPROVE, "conflict", "awaiting_approval"},
        {false, true, "dlo", JOB_EXPIRE, "expire", "cancelled"},
        {true, false, "bob", JOB_APPROVE, "forbidden", "awaiting_approval"},
        {true, false, "bob", JOB_CANCEL, "forbidden", "awaiting_approval"},
        {true, false, "admin-two", JOB_APPROVE, "approve", "running"},
        {true, true, "dlo", JOB_EXPIRE, "expire", "cancelled"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        JobRecord record = waiting_job(*state, rows[i].is_erasure);
        record.now_us += DAY_US - !rows[i].is_late;
        assert_string_equal(give(*state, &record, rows[i].actor, (JobOrder){.verb = rows[i].verb}),
                            rows[i].outcome);
        assert_string_equal(proto_enum_word(*state, &job_state__descriptor, (int)record.job->state),
                            rows[i].after);
    }
}

static void an_answer_can_be_repeated_but_not_changed(void **state)
{
    static const JobVerb verbs[] = {JOB_APPROVE, JOB_REJECT};
    for (size_t first = 0; first < 2; first++) {
        JobRecord record = waiting_job(*state, false);
        give(*state, &record, "bob", (JobOrder){.verb = verbs[first]});
        assert_string_equal(give(*state, &record, "cy", (JobOrder){.verb = verbs[first]}),
                            "nothing");
        assert_string_equal(give(*state, &record, "cy", (JobOrder){.verb = verbs[1 - first]}),
                            "conflict");
        assert_string_equal(record.job->approval->approver, "bob");
    }
}

static void its_authors_cannot_go_faster_than_was_approved(void **state)
{
    static const struct {
        const char *actor;
        double rate;
        const char *outcome;
    } rows[] = {{"planner", 1, "rate"},
                {"planner", 5, "rate"},
                {"planner", 6, "forbidden"},
                {"planner", 0, "forbidden"},
                {"bob", 0, "rate"}};
    JobRecord record = waiting_job(*state, false);
    give(*state, &record, "bob", (JobOrder){.verb = JOB_APPROVE});
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        assert_string_equal(give(*state, &record, rows[i].actor,
                                 (JobOrder){.verb = JOB_SET_RATE, .rate = rows[i].rate}),
                            rows[i].outcome);
}

static void an_erasure_that_has_begun_goes_on(void **state)
{
    static const JobVerb verbs[] = {JOB_PAUSE, JOB_SET_RATE, JOB_CANCEL};
    JobRecord record = waiting_job(*state, true);
    give(*state, &record, "admin-two", (JobOrder){.verb = JOB_APPROVE});
    for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++)
        assert_string_equal(give(*state, &record, "admin-two", (JobOrder){.verb = verbs[i]}),
                            "conflict");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_job_waits_exactly_as_listed),
        ARENA_TEST(a_plan_that_added_up_another_field_waits),
        ARENA_TEST(one_name_or_one_subject_is_one_person),
        ARENA_TEST(only_a_second_person_in_time_sets_it_running),
        ARENA_TEST(an_answer_can_be_repeated_but_not_changed),
        ARENA_TEST(its_authors_cannot_go_faster_than_was_approved),
        ARENA_TEST(an_erasure_that_has_begun_goes_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
