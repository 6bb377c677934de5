/* fuzz/cause_fuzz.c: a failure's type, code and text on a line each, then its stack trace. */
#include "fuzz/input.h"
#include "fuzz/oracle.h"
#include "letter/cause/cause.h"
#include "letter/cause/pattern.h"
#include "letter/cause/trace/trace.h"

#include <string.h>

enum {
    TITLE_BYTES_MAX = 200,
    CAUSE_BYTES_MAX = 8192
};

static void check_cause(Arena *arena, Letter *letter)
{
    const Cause *cause = cause_of(arena, letter);
    check_sendable(cause);
    g_assert(strlen(cause->id) == 16 && strspn(cause->id, "0123456789abcdef") == 16);
    g_assert(*cause->title && strlen(cause->title) <= TITLE_BYTES_MAX);
    g_assert(!strchr(cause->title, '\n'));
    g_assert(cause__get_packed_size(cause) <= CAUSE_BYTES_MAX);

    /* The same failure at another address, where a read past any of its texts is caught. */
    check_same_message(cause_of(arena, proto_copy(arena, letter)), cause);
}

/* They are kept beyond an erasure, so they must be whole lines of the trace and nothing else. */
static void check_frame_lines(Arena *arena, Bytes trace)
{
    Bytes lines = stack_trace_frame_lines(arena, trace);
    g_assert(lines.len <= FRAME_LINES_BYTES_MAX);
    while (lines.len > 0) {
        Bytes line = input_take_line(&lines);
        g_assert(line.len == 0 || bytes_contain(trace, line));
    }
}

static Pattern pattern_around(Arena *arena, Bytes before, const char *value, Bytes after)
{
    g_autoptr(GString) text = g_string_new_len((const char *)before.data, (gssize)before.len);
    g_string_append_printf(text, " %s ", value);
    g_string_append_len(text, (const char *)after.data, (gssize)after.len);
    return pattern_of(arena, bytes_copy(arena, bytes_of(text->str, text->len)));
}

/* Whatever surrounds it, such a value does not split a cause. */
static void check_values_vanish(Arena *arena, Bytes before, Bytes after)
{
    static const char *const pairs[][2] = {
        {"3f2a9c1e-7b4d-4e8a-9c21-5d6e7f8a9b0c", "b81d44f0-0c3e-4a17-8e55-e90a1b2c3d4e"},
        {"ann.lee@example.com", "bob.kim@example.org"},
        {"4111111111111111", "5500005555555559"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        Pattern one = pattern_around(arena, before, pairs[i][0], after);
        Pattern other = pattern_around(arena, before, pairs[i][1], after);
        check_text(one.text);
        if (!bytes_equal(one.key, other.key))
            check_failed(one.text, other.text);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Arena) arena = arena_new();
    Bytes rest = bytes_of(data, size);
    Letter *letter = letter_new(arena);
    Failure *failure = letter->failure;
    failure->type = input_take_line(&rest);
    failure->code = input_take_line(&rest);
    failure->text = input_take_line(&rest);
    failure->stack_trace = rest;
    check_cause(arena, letter);
    check_frame_lines(arena, rest);
    check_values_vanish(arena, failure->text, failure->code);

    /* Some reporters put the trace in the text. */
    failure->text = rest;
    failure->stack_trace = BYTES("");
    check_cause(arena, letter);
    return 0;
}
