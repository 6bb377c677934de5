/* When an armed failpoint fires, and which settings are refused. */
#include "base/failpoint.h"

#include "support/test.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static bool hit(Error *err)
{
    return FAILPOINT("test.step", ERROR_IN_DOUBT, err);
}

/* `expected` has an x for each hit that fires, and a dot for each that passes. */
static void assert_firing(const char *settings, const char *expected)
{
    Error err;
    char seen[] = ".....";
    assert_ok(failpoints_arm(settings, &err));
    for (char *mark = seen; *mark; mark++)
        *mark = hit(&err) ? 'x' : '.';
    assert_string_equal(seen, expected);
}

static void each_mode_fires_after_the_hits_that_it_skips(void **state)
{
    (void)state;
    assert_firing("", ".....");
    assert_firing("test.step=once", "x....");
    assert_firing("test.step=once@2", "..x..");
    assert_firing("test.step=always", "xxxxx");
    assert_firing("test.step=once,test.step=always@3", "...xx");
    assert_firing("test.step=off", ".....");
}

static void the_error_has_the_code_of_the_site(void **state)
{
    (void)state;
    Error err;
    assert_ok(failpoints_arm("test.step=once", &err));
    assert_true(hit(&err));
    assert_int_equal(err.code, ERROR_IN_DOUBT);
    assert_string_equal(err.message, "failpoint test.step fired");
}

static void a_kill_is_sigkill(void **state)
{
    (void)state;
    Error err;
    assert_ok(failpoints_arm("test.step=kill", &err));
    pid_t child = fork();
    if (child == 0)
        _exit(hit(&err));
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status));
    assert_int_equal(WTERMSIG(status), SIGKILL);
}

static void a_misspelt_setting_is_refused(void **state)
{
    (void)state;
    const char *const wrong[] = {"test.stop=once",  "test.step",         "test.step=twice",
                                 "test.step=once@", "test.step=once@-1", "test.step=once,"};
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++) {
        Error err;
        assert_false(failpoints_arm(wrong[i], &err));
        assert_int_equal(err.code, ERROR_INVALID);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_mode_fires_after_the_hits_that_it_skips),
        cmocka_unit_test(the_error_has_the_code_of_the_site),
        cmocka_unit_test(a_kill_is_sigkill),
        cmocka_unit_test(a_misspelt_setting_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
