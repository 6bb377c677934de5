/* api/admission_test.c: whose request is read next. */
#include "api/grpc/admission.h"

#include "support/test.h"

enum {
    BUDGET = 1000
};

typedef struct {
    Admission *admission;
    Ticket tickets[ADMISSION_WAITING_MAX + 1];
    size_t count;
} Fixture;

static int set_up(void **state)
{
    Fixture *f = *state = g_new0(Fixture, 1);
    f->admission = admission_new(BUDGET);
    return 0;
}

static int tear_down(void **state)
{
    Fixture *f = *state;
    for (size_t i = 0; i < f->count; i++)
        admission_leave(f->admission, &f->tickets[i]);
    admission_free(f->admission);
    g_free(f);
    return 0;
}

/* A ticket for each letter, which names its connection. */
static void enter(Fixture *f, const char *connections)
{
    for (; *connections != '\0'; connections++)
        assert_true(
            admission_enter(f->admission, &f->tickets[f->count++], (char[]){*connections, 0}));
}

static void read_next(Fixture *f, size_t expected, size_t bytes)
{
    assert_ptr_equal(admission_next(f->admission, 0), &f->tickets[expected]);
    admission_hold(f->admission, &f->tickets[expected], bytes);
}

static void nothing_is_read_while_the_budget_is_spent(void **state)
{
    Fixture *f = *state;
    enter(f, "ab");
    read_next(f, 0, BUDGET);
    assert_null(admission_next(f->admission, 0));
    admission_leave(f->admission, &f->tickets[0]);
    read_next(f, 1, 1);
}

static void connections_take_turns(void **state)
{
    Fixture *f = *state;
    enter(f, "aaab");
    read_next(f, 0, 1);
    read_next(f, 3, 1);
    read_next(f, 1, 1);
}

static void one_connection_leaves_room_for_the_others(void **state)
{
    Fixture *f = *state;
    enter(f, "aa");
    read_next(f, 0, BUDGET / 2 + 1);
    assert_null(admission_next(f->admission, 0));
    enter(f, "b");
    read_next(f, 2, 1);
}

static void stalled_connections_hold_the_others_up_only_briefly(void **state)
{
    Fixture *f = *state;
    enter(f, "abcde");
    for (size_t i = 0; i < ADMISSION_READS_MAX; i++)
        assert_ptr_equal(admission_next(f->admission, 0), &f->tickets[i]);
    assert_null(admission_next(f->admission, ADMISSION_READ_US - 1));
    assert_ptr_equal(admission_next(f->admission, ADMISSION_READ_US), &f->tickets[4]);
}

static void a_stalled_connection_gets_only_a_few_reads(void **state)
{
    Fixture *f = *state;
    enter(f, "aaaaaaaa");
    size_t reads = 0;
    for (int64_t round = 0; round < 20; round++)
        reads += admission_next(f->admission, round * ADMISSION_READ_US) != NULL;
    assert_int_equal(reads, ADMISSION_READS_MAX);
}

static void the_queue_has_an_end(void **state)
{
    Fixture *f = *state;
    while (f->count < ADMISSION_WAITING_MAX)
        enter(f, "a");
    assert_false(admission_enter(f->admission, &f->tickets[f->count], "b"));
    admission_leave(f->admission, &f->tickets[0]);
    enter(f, "b");
    read_next(f, 1, 1);
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(nothing_is_read_while_the_budget_is_spent),
        TEST(connections_take_turns),
        TEST(one_connection_leaves_room_for_the_others),
        TEST(stalled_connections_hold_the_others_up_only_briefly),
        TEST(a_stalled_connection_gets_only_a_few_reads),
        TEST(the_queue_has_an_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
