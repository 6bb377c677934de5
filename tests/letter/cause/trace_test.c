/* The frame lines that letters are compressed against. */
#include "letter/cause/trace/trace.h"
#include "support/test.h"

#define assert_lines(trace, lines)                                                                 \
    assert_bytes(stack_trace_frame_lines(*state, BYTES(trace)), BYTES(lines))

static void frames_are_kept_verbatim_and_texts_are_not(void **state)
{
    assert_lines("a.BError: Ann\0\xff\r\n\tat a.B.c(B.java:1)\r\nCaused by: a.CError: Bo\r\n"
                 "\tat a.B.d(Native Method)\r\n\t... 3 more\r\n\tat a.B.e(B.ja",
                 "\tat a.B.c(B.java:1)\r\n\tat a.B.d(Native Method)\r\n");
    assert_lines("Traceback (most recent call last):\n  File \"a.py\", line 1, in b\n"
                 "    pay('Ann')\nKeyError: 'Ann'\n",
                 "  File \"a.py\", line 1, in b\n");
    assert_lines("Error: Ann\n    at pay (/app/a.js:1:2)\n    at async Promise.all (index 3)\n",
                 "    at pay (/app/a.js:1:2)\n");
    assert_lines("System.Exception: Ann\n   at Shop.Orders.Pay(Int32 id) in /a/B.cs:line 4",
                 "   at Shop.Orders.Pay(Int32 id) in /a/B.cs:line 4");
}

static void prose_that_resembles_a_frame_is_none(void **state)
{
    assert_lines("", "");
    assert_lines("   at home (Ann Lee)\n   at 10:15:30\n   at ann.lee(Main Street)\n"
                 "\tat [Source: (String)\"Ann\"; line: 1, column: 2]\n  File \"Ann\", line 3\n",
                 "");
}

static void what_changes_between_runs_is_left_out(void **state)
{
    assert_lines("panic: Ann\n\ngoroutine 7 [running]:\nmain.pay(0xc000012345, {0x4b, 0x2})\n"
                 "\t/app/a.go:12 +0x1d\nmain.main()\n\t/app/a.go:3 +0x2\n"
                 "created by main.run in goroutine 19\n\t/app/a.go:9 +0x5 fp=0xc0 sp=0xc1\n",
                 "\t/app/a.go:12 +0x1d\nmain.main()\n\t/app/a.go:3 +0x2\n");
    assert_lines("\tat jdk.internal.reflect.GeneratedMethodAccessor12.invoke(Unknown Source)\n"
                 "\tat jdk.proxy2/jdk.proxy2.$Proxy87.pay(Unknown Source)\n"
                 "\tat a.B$$EnhancerBySpringCGLIB$$1f2e.pay(<generated>)\n",
                 "");
}

static void framework_frames_are_told_by_their_line(void **state)
{
    static const char *const cases[][2] = {
        {"", ""},
        {"a.BError: at java.lang.X\r\n\tat a.B.c(B.java:1)\r\n"
         "\tat org.apache.C.d(C.java:2)\r\n\tat java.base/java.lang.Thread.run(Thread.java:8)",
         "2 3 "},
        {"System.Exception: no\n   at System.Linq.Enumerable.First()\n   at Shop.Pay()\n", "1 "},
        {"Traceback (most recent call last):\n  File \"/site-packages/a.py\", line 1, in run\n"
         "    pay()\n  File \"/app/b.py\", line 2, in pay\n",
         "1 "},
        {"panic: no\n\nmain.pay()\n\t/app/a.go:12 +0x1d\nruntime.main()\n\t/go/proc.go:3 +0x2\n",
         "5 "},
        {"Error: no\n    at pay (/app/a.js:1:2)\n    at run (/app/node_modules/b.js:3:4)\n", "2 "},
        {"/gems/a/b.rb:1:in `c'\n/app/pay.rb:2:in `pay'\n", "0 "},
        {"#0 /app/a.php(1): Illuminate\\Db->run()\n#1 /vendor/b.php(2): App\\Pay->run()\n", "0 "},
        {"** (KeyError) no\n    (elixir 1.14.0) lib/map.ex:1: Map.fetch!/2\n    a.ex:2: A.b/1",
         "1 "},
        {"stack backtrace:\n  0: core::panicking::panic\n  1: shop::pay\n", "1 "},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        size_t count = 0;
        Failure failure = {.stack_trace = bytes_of_string(cases[i][0])};
        uint32_t *lines = failure_framework_lines(*state, &failure, &count);
        const char *found = "";
        for (size_t k = 0; k < count; k++)
            found = arena_printf(*state, "%s%u ", found, lines[k]);
        assert_string_equal(found, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(frames_are_kept_verbatim_and_texts_are_not),
        ARENA_TEST(framework_frames_are_told_by_their_line),
        ARENA_TEST(prose_that_resembles_a_frame_is_none),
        ARENA_TEST(what_changes_between_runs_is_left_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
