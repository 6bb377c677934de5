/* Trace ids in each propagation format. */
#include "letter/header.h"
#include "letter/trace_context.h"
#include "support/test.h"

#define TRACE "0123456789abcdef00112233445566ff"
#define SPAN "a1a2a3a4a5a6a7a8"

static Message *add(Arena *arena, Message *message, const char *name, const char *value)
{
    header_add(arena, message,
               header_new_text(arena, bytes_of_string(name), bytes_of_string(value)));
    return message;
}
#define WITH(name, value) add(*state, PROTO_NEW(*state, message), name, value)

static void each_format_gives_its_id(void **state)
{
    const char *const rows[][3] = {
        {"TraceParent", "00-" TRACE "-" SPAN "-01", TRACE},
        {"traceparent", "\"01-" TRACE "-" SPAN "-00-more\"", TRACE},
        {"b3", TRACE "-" SPAN "-1-" SPAN, TRACE},
        {"X-B3-TraceId", "A1A2A3A4A5A6A7A8", SPAN},
        {"X_B3_TraceId", TRACE, TRACE},
        {"sw8", "1-QWIuMS4y-cw==-3-cw==-aQ==-ZQ==-YQ==", "ab.1.2"},
        {"traceparent", "00-00000000000000000000000000000000-" SPAN "-01", ""},
        {"traceparent", "ff-" TRACE "-" SPAN "-01", ""},
        {"traceparent", "00-" TRACE "-" SPAN "-01-more", ""},
        {"traceparent", "00-" TRACE, ""},
        {"b3", "0", ""},
        {"sw8", "1-AAEC-cw==-3", ""},
        {"sw8", "1-====-cw==-3", ""},
        {"other", TRACE, ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        assert_string_equal(trace_id_of(*state, WITH(rows[i][0], rows[i][1])), rows[i][2]);
    assert_string_equal(trace_id_of(*state, NULL), "");
}

static void a_value_may_be_bytes_and_a_bad_header_gives_way(void **state)
{
    Message *message = add(*state, WITH("b3", TRACE "-" SPAN), "traceparent", "junk");
    message->headers[0]->value_case = HEADER__VALUE_BYTES;

    assert_string_equal(trace_id_of(*state, message), TRACE);
}

static void the_context_has_binary_ids_and_the_sampling_decision(void **state)
{
    TraceContext context;
    assert_true(
        trace_context_of(*state, WITH("traceparent", "00-" TRACE "-" SPAN "-01"), &context));
    assert_string_equal(bytes_to_hex(*state, bytes_of(context.trace_id, 16)), TRACE);
    assert_string_equal(bytes_to_hex(*state, bytes_of(context.parent_span_id, 8)), SPAN);
    assert_true(context.sampled);

    Message *message = add(*state, WITH("X-B3-TraceId", SPAN), "X-B3-Sampled", "0");
    assert_true(trace_context_of(*state, message, &context));
    assert_string_equal(bytes_to_hex(*state, bytes_of(context.trace_id, 16)),
                        "0000000000000000" SPAN);
    assert_false(context.sampled);

    assert_false(trace_context_of(*state, WITH("other", TRACE), &context));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(each_format_gives_its_id),
        ARENA_TEST(a_value_may_be_bytes_and_a_bad_header_gives_way),
        ARENA_TEST(the_context_has_binary_ids_and_the_sampling_decision),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
