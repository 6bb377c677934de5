/* Which failures are one cause, and what that cause is called. */
#include "letter/cause/cause.h"
#include "letter/cause/trace/trace.h"
#include "support/test.h"

typedef struct {
    const char *type, *text, *trace, *code, *fingerprint, *queue;
    Reason reason;
} Report;

static Bytes given(const char *text)
{
    return text ? bytes_of_string(text) : bytes_of(NULL, 0);
}

static Cause *cause_for(Arena *arena, Report report)
{
    Letter *letter = letter_new(arena);
    letter->origin->queue = arena_strdup(arena, report.queue ? report.queue : "orders");
    letter->failure->type = given(report.type);
    letter->failure->text = given(report.text);
    letter->failure->stack_trace = given(report.trace);
    letter->failure->code = given(report.code);
    letter->failure->fingerprint = given(report.fingerprint);
    letter->failure->reason = report.reason;
    return cause_of(arena, letter);
}
#define CAUSE(...) cause_for(*state, (Report){__VA_ARGS__})
#define assert_same(a, b) assert_string_equal((a)->id, (b)->id)
#define assert_apart(a, b) assert_string_not_equal((a)->id, (b)->id)

#define WRAPPER "org.springframework.kafka.listener.ListenerExecutionFailedException"
#define WRAPPER_TEXT "Listener method 'public void shop.Orders.on(shop.Order)' threw exception"
#define ROOT "java.lang.IllegalStateException"

static const char spring_trace[] =
    WRAPPER ": " WRAPPER_TEXT "\n"
            "\tat org.springframework.kafka.listener.Container.decorate(Container.java:2946)\n"
            "\tSuppressed: org.springframework.kafka.KafkaException: restored\n"
            "\t\tat shop.Other.close(Other.java:1)\n"
            "\tCaused by: java.io.IOException: closed\n"
            "\t\tat shop.Other.flush(Other.java:2)\n"
            "Caused by: " ROOT ": order 7 has no amount\n"
            "\tat org.springframework.util.Assert.state(Assert.java:76) ~[spring-core.jar:6.1]\n"
            "\tat shop.Orders$$SpringCGLIB$$0.check(<generated>)\n"
            "\tat app//shop.Orders$2.lambda$pay$3(Orders.java:41)\n"
            "\t... 12 more\n";

static void ten_thousand_failures_of_one_bug_are_one_cause(void **state)
{
    const char *english = CAUSE(.text = "order 1 of a1 (u@example.com) is short of 1.00")->id;
    const char *chinese = CAUSE(.text = "订单1的用户a1（u@example.com）余额不足1.00元")->id;
    for (unsigned i = 0; i < 10000; i++) {
        g_autoptr(Arena) arena = arena_new();
        unsigned hex = i * 2654435761U;
        char *id = i % 2 ? arena_printf(arena, "%08x", hex)
                         : arena_printf(arena, "%08x-%04x-4%03x-a%03x-%012x", hex, hex >> 16,
                                        i % 4096, hex % 4096, ~hex);
        char *text = arena_printf(arena, "order %u of %s (u%u@example.com) is short of %u.%02u", i,
                                  id, i, hex % 900, i % 100);
        assert_string_equal(cause_for(arena, (Report){.text = text})->id, english);
        text = arena_printf(arena, "订单%u的用户%s（u%u@example.com）余额不足%u.%02u元", i, id, i,
                            hex % 900, i % 100);
        assert_string_equal(cause_for(arena, (Report){.text = text})->id, chinese);
    }
    assert_string_not_equal(english, chinese);
}

static void every_part_of_a_failure_tells_bugs_apart(void **state)
{
    assert_apart(CAUSE(.type = "AError"), CAUSE(.type = "BError"));
    assert_apart(CAUSE(.text = "HTTP 402"), CAUSE(.text = "HTTP 503"));
    assert_apart(CAUSE(.code = "05"), CAUSE(.code = "51"));
    assert_apart(CAUSE(.code = "40001001"), CAUSE(.code = "40001002"));
    assert_apart(CAUSE(.code = "402 declined"), CAUSE(.code = "403 declined"));
    assert_apart(CAUSE(.queue = "a"), CAUSE(.queue = "b"));
    assert_apart(CAUSE(.reason = REASON__REASON_EXPIRED), CAUSE(.reason = REASON__REASON_REJECTED));
    assert_apart(CAUSE(.type = "ab", .code = "c"), CAUSE(.type = "a", .code = "bc"));
    assert_apart(CAUSE(.text = "HTTP 402", .trace = spring_trace),
                 CAUSE(.text = "HTTP 503", .trace = spring_trace));
    assert_apart(CAUSE(.type = "Declined", .trace = spring_trace),
                 CAUSE(.type = "Timeout", .trace = spring_trace));
}

static void a_fingerprint_wins_within_its_origin(void **state)
{
    assert_same(CAUSE(.fingerprint = "f", .text = "a"), CAUSE(.fingerprint = "f", .type = "B"));
    assert_apart(CAUSE(.fingerprint = "f1"), CAUSE(.fingerprint = "f2"));
    assert_apart(CAUSE(.fingerprint = "f"), CAUSE(.fingerprint = "f", .queue = "other"));
}

static void wrappers_and_generated_names_are_seen_through(void **state)
{
    Cause *cause = CAUSE(.trace = spring_trace);

    assert_string_equal(cause->title, "IllegalStateException in Orders.pay");
    assert_string_equal(cause->type, ROOT);
    assert_string_equal(cause->frame, "shop.Orders.pay");
    assert_string_equal(cause->pattern, "order <n> has no amount");
    assert_same(cause, CAUSE(.type = WRAPPER, .text = WRAPPER_TEXT "; order 7 has no amount",
                             .trace = spring_trace));
    assert_same(cause, CAUSE(.text = spring_trace));
    assert_same(cause, CAUSE(.trace = ROOT ": order 9 has no amount\r\n"
                                           "\tat shop.Orders.lambda$pay$0(Orders.java:58)\r\n"));
}

static void a_chain_in_the_text_alone_is_followed(void **state)
{
    Cause *plain = CAUSE(.type = ROOT, .text = "order 7 has no amount");

    assert_same(plain, CAUSE(.text = "java.lang.Throwable: Delivery[3] exceeds redelivery policy "
                                     "limit:RedeliveryPolicy {maximumRedeliveries = 2}, cause:" ROOT
                                     ": order 8 has no amount"));
    assert_same(plain, CAUSE(.type = ROOT, .text = WRAPPER_TEXT "; order 9 has no amount"));
    assert_same(plain, CAUSE(.type = WRAPPER, .text = "Failed; nested exception is " ROOT
                                                      ": order 1 has no amount"));
    assert_same(
        plain, CAUSE(.type = "java.lang.RuntimeException", .text = ROOT ": order 2 has no amount"));
    assert_same(plain, CAUSE(.trace = ROOT ": order 3 has no amount"));
}

static void a_trace_cut_before_its_root_falls_back_on_the_failure(void **state)
{
    Cause *plain = CAUSE(.type = ROOT, .text = "order 7 has no amount");
    size_t wrapper_size = strlen(WRAPPER ": " WRAPPER_TEXT);
    const char *root_frames = strstr(spring_trace, "\tat org.springframework.util");

    for (size_t size = wrapper_size; spring_trace + size < root_frames; size++)
        assert_same(plain, CAUSE(.type = ROOT, .text = "order 7 has no amount",
                                 .trace = arena_copy(*state, spring_trace, size)));
}

static void dotnet_names_the_innermost_exception_and_the_async_method(void **state)
{
    Cause *core =
        CAUSE(.trace =
                  "System.AggregateException: One or more errors occurred. (Refused 10.0.0.7)\r\n"
                  " ---> System.Net.Sockets.SocketException (111): Refused 10.0.0.7\r\n"
                  "   at System.Net.Sockets.Socket.Connect(EndPoint remoteEP)\r\n"
                  "   at Shop.Orders.PayAsync(Int32 id) in C:\\src\\Orders.cs:line 41\r\n"
                  "   --- End of inner exception stack trace ---\r\n"
                  "   at Shop.Program.Main()\r\n"
                  " ---> (Inner Exception #1) System.TimeoutException: late<---\r\n");
    Cause *framework =
        CAUSE(.trace = "System.Exception: 失败 ---> System.Net.Sockets.SocketException (111): "
                       "Refused ::1\r\n"
                       "   在 Shop.Orders.<>c__DisplayClass2_0.<<PayAsync>b__0>d.MoveNext()\r\n");

    assert_string_equal(core->title, "SocketException 111 in Orders.PayAsync");
    assert_same(core, framework);
    assert_string_equal(CAUSE(.trace = "   at Shop.Orders.<PayAsync>d__4.MoveNext()")->frame,
                        "Shop.Orders.PayAsync");
}

static void python_keeps_apart_what_one_handler_hides(void **state)
{
#define HANDLED(first)                                                                             \
    "Traceback (most recent call last):\n  File \"/app/pay.py\", line 3, in pay\n" first           \
    "\n\nDuring handling of the above exception, another exception occurred:\n\n"                  \
    "Traceback (most recent call last):\n  File \"/app/pay.py\", line 9, in on\nFailed: sorry\n"
    Cause *cause = CAUSE(.trace = HANDLED("KeyError: 'amount'"));

    assert_string_equal(cause->title, "Failed in pay.py:on");
    assert_apart(cause, CAUSE(.trace = HANDLED("KeyError: 'currency'")));
}

static void titles_hold_no_free_text(void **state)
{
    const char *const personal[] = {"ann@example.com", "4111111111111111", "Ann Lee is broke",
                                    "张三余额不足",    "138-0013-8000",    "bad\xff"};
    for (size_t i = 0; i < G_N_ELEMENTS(personal); i++) {
        Cause *cause = CAUSE(.type = personal[i], .code = personal[i], .text = personal[i],
                             .reason = REASON__REASON_ERROR);
        assert_string_equal(cause->title, "Error");
        assert_string_equal(cause->type, "");
        assert_string_equal(cause->code, "");
    }
    assert_string_equal(CAUSE(.text = "Ann: no funds")->title, "Unknown failure");
    assert_string_equal(CAUSE(.trace = "Ann: no funds")->title, "Unknown failure");
    assert_string_equal(CAUSE(.text = "ann.Lee: no funds")->title, "Unknown failure");
    assert_same(CAUSE(.type = "order 7 failed"), CAUSE(.type = "order 8 failed"));
    assert_string_equal(CAUSE(.reason = REASON__REASON_EXPIRED)->title, "Expired");
}

static void each_language_names_the_function_that_failed(void **state)
{
    static const char *const cases[][2] = {
        {"App\\Declined: Ann in /app/Pay.php:9\nStack trace:\n#0 /app/a.php(3): "
         "App\\Pay->run('Ann')",
         "Declined in Pay->run"},
        {"/app/pay.rb:9:in `block in run': Ann (Shop::Declined)", "Declined in pay.rb:run"},
        {"** (KeyError) Ann\n    (shop 0.1.0) lib/pay.ex:9: Shop.Pay.run(\"Ann\")",
         "KeyError in Pay.run"},
        {"thread 'Ann' panicked at src/pay.rs:9:5:\nAnn\nstack backtrace:\n 0: shop::pay::run\n"
         "   at ./src/pay.rs:9:5",
         "panic in shop::pay::run"},
        {"thread 'main' panicked at src/pay.rs:9:5:\nattempt to divide by zero",
         "panic in pay.rs, column 5"},
        {"ExceptionInfo Ann {}\n\tclojure.core/map (core.clj:1)\n\tshop.pay/run (pay.clj:9)",
         "ExceptionInfo in shop.pay$run"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_string_equal(CAUSE(.trace = cases[i][0])->title, cases[i][1]);
    assert_string_equal(CAUSE(.trace = "Ann: no funds\n/app/pay.rb:9:in `run'")->title,
                        "Unknown failure in pay.rb:run");
}

static void each_origin_has_an_overflow_cause_of_its_own(void **state)
{
    Cause *orders = CAUSE(.queue = "orders");
    Cause *overflow = cause_overflow(*state, orders->origin, "");

    assert_int_equal(strlen(overflow->id), 16);
    assert_apart(overflow, orders);
    assert_apart(overflow, cause_overflow(*state, CAUSE(.queue = "other")->origin, ""));
    assert_apart(overflow, cause_overflow(*state, orders->origin, "orders.dlq"));
}

static void queues_with_generated_names_share_an_origin(void **state)
{
    static const char *const cases[][2] = {
        {"amq.gen-JzTY20BRgKO-HjmUJj0wLg", "amq.gen-*"},
        {"stomp-subscription-0Qa1_dTk3mYbVtqPzR8xNw", "stomp-subscription-*"},
        {"spring.gen-MRBv9sqISkuCiPfOYfpo4g", "spring.gen-*"},
        {"orders.anonymous.Q6Z_fHk1T8-vXw0aB3cD9g", "orders.anonymous.*"},
        {"temp-queue://ID:web-1-36663-1408448359876-2:123:1", "temp-queue://*"},
        {"temp-topic://ID:web-1-36663-1408448359876-2:123:1", "temp-topic://*"},
        {"ID:web-1-36663-1408448359876-2:123:1", "ID:*"},
        {"f20c818a-006b-4416-bf91-643590fedb0e", "*-*-*-*-*"},
        {"amq.general", "amq.general"},
        {"orders.anonymous.checkout", "orders.anonymous.checkout"},
        {"tenant-f20c818a-006b-4416-bf91-643590fedb0e",
         "tenant-f20c818a-006b-4416-bf91-643590fedb0e"},
        {"ID:7", "ID:7"},
        {"", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const Cause *cause = CAUSE(.queue = cases[i][0]);
        assert_string_equal(cause->origin->queue, cases[i][1]);
        assert_true(bytes_match(bytes_of_string(cases[i][0]), cases[i][1]));
        assert_same(cause, CAUSE(.queue = cases[i][1]));
    }
}

/* At this size a quadratic step would stall the suite. */
static void huge_repetitive_failures_give_small_causes(void **state)
{
    (void)state;
    const char *const units[] = {"1 ",
                                 "a",
                                 "1+",
                                 "1.@",
                                 "1-",
                                 "\n",
                                 "\xff",
                                 "'",
                                 "a.BError: ",
                                 "a.BError: x\n",
                                 " ---> ",
                                 "Caused by: a.BError\n",
                                 "Listener failed; ",
                                 "Word: x\n",
                                 "\tat a.B.c(B.java:1)\n",
                                 "  File \"a\", line 1, in b\n",
                                 "\t/a.go:1\n",
                                 "?a",
                                 ")=(",
                                 "a.rb:1:in `b', ",
                                 "#0 a.php(1): b()\n",
                                 "** (A) ",
                                 "    a.ex:1: A.b/1\n",
                                 " 1: a::b\n",
                                 "panicked at '",
                                 "\ta/b (a.clj:1)\n",
                                 "VALUES(",
                                 "VALUES('','",
                                 "Batch entry ",
                                 "' for %{",
                                 "1 Aa",
                                 "Order[\"a\"]",
                                 "(SQL: "};
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        g_autoptr(Arena) arena = arena_new();
        g_autoptr(GString) huge = g_string_new("");
        while (huge->len < 512 * 1024)
            g_string_append(huge, units[i]);

        Cause *cause = cause_for(
            arena,
            (Report){.type = huge->str, .text = huge->str, .trace = huge->str, .code = huge->str});

        assert_in_range(strlen(cause->title), 1, 200);
        assert_in_range(strlen(cause->pattern), 0, 4200);
        assert_true(g_utf8_validate(cause->pattern, -1, NULL));
        assert_in_range(stack_trace_frame_lines(arena, bytes_of_string(huge->str)).len, 0,
                        FRAME_LINES_BYTES_MAX);
    }
}

static char *repeat(Arena *arena, const char *unit, size_t count)
{
    char *text = arena_alloc(arena, count + 1, strlen(unit));
    for (char *end = text; count > 0; count--)
        end = g_stpcpy(end, unit);
    return text;
}

static void a_huge_part_is_not_read_again_for_each_line(void **state)
{
    char *padded =
        arena_printf(*state, "%s%s", repeat(*state, "x\n", 200000), repeat(*state, " ", 400000));
    char *chained = arena_printf(*state, "a.AError: %s\n%s", repeat(*state, "a.B", 200000),
                                 repeat(*state, "Caused by: a.BError\n", 50000));

    assert_string_equal(CAUSE(.trace = padded)->title, "Unknown failure");
    assert_string_equal(CAUSE(.trace = chained)->title, "BError");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(ten_thousand_failures_of_one_bug_are_one_cause),
        ARENA_TEST(every_part_of_a_failure_tells_bugs_apart),
        ARENA_TEST(a_fingerprint_wins_within_its_origin),
        ARENA_TEST(wrappers_and_generated_names_are_seen_through),
        ARENA_TEST(a_chain_in_the_text_alone_is_followed),
        ARENA_TEST(a_trace_cut_before_its_root_falls_back_on_the_failure),
        ARENA_TEST(dotnet_names_the_innermost_exception_and_the_async_method),
        ARENA_TEST(python_keeps_apart_what_one_handler_hides),
        ARENA_TEST(titles_hold_no_free_text),
        ARENA_TEST(each_language_names_the_function_that_failed),
        ARENA_TEST(each_origin_has_an_overflow_cause_of_its_own),
        ARENA_TEST(queues_with_generated_names_share_an_origin),
        cmocka_unit_test(huge_repetitive_failures_give_small_causes),
        ARENA_TEST(a_huge_part_is_not_read_again_for_each_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
