/* letter/cause/trace/lines.c: the lines of a trace that every failure of its bug shares, and
 * those that a display folds away. */
#include "letter/cause/scan.h"
#include "letter/cause/trace/languages.h"

/* The JVM numbers the classes that it generates, and changes how it reflects once code is hot. */
static bool is_generated(Bytes function)
{
    if (scan_starts_any(function, SCAN_LIST("java.base/jdk.internal.reflect.",
                                            "jdk.internal.reflect.", "sun.reflect.")))
        return true;
    return scan_find(function, "$") < function.len &&
           scan_has_any(function, SCAN_LIST("$$", "Proxy", "$ByteBuddy", "$original$", "/0x"));
}

static bool is_shared(const Frame *frame, Bytes line)
{
    if (!scan_is_one_of(scan_at(line, 0), " \t"))
        return false;
    switch (frame->language) {
    case LANGUAGE_JAVA:
        return !is_generated(frame->function);
    case LANGUAGE_GO:
        return !scan_has_any(line, SCAN_LIST(" fp="));
    case LANGUAGE_NODE:
        /* An alias is the key that a function was called by, which may be data. */
        return !scan_has_any(line, SCAN_LIST(" [as ", "data:"));
    case LANGUAGE_DOTNET:
        return scan_starts(line, "   ");
    case LANGUAGE_PYTHON:
        return true;
    default:
        return false;
    }
}

/* The first line of a Go frame shows the arguments' values, when there are any. */
static bool is_shared_go_call(const Frame *frame, Bytes call)
{
    return frame->language == LANGUAGE_GO && frame->function.len > 0 &&
           scan_ends_any(scan_trim(call), SCAN_LIST("()", "(...)"));
}

Bytes stack_trace_frame_lines(Arena *arena, Bytes trace)
{
    size_t room = MIN(trace.len, FRAME_LINES_BYTES_MAX);
    Bytes lines = BYTES("");
    Bytes previous = BYTES("");
    while (trace.len > 0) {
        Bytes line = scan_line(&trace);
        Frame frame = frame_parse(line, previous);
        if (is_shared(&frame, line)) {
            Bytes kept = is_shared_go_call(&frame, previous) ? scan_span(previous, line) : line;
            if (kept.len > room - lines.len)
                break;
            if (lines.len == 0)
                lines.data = arena_alloc(arena, room, 1);
            memcpy(lines.data + lines.len, kept.data, kept.len);
            lines.len += kept.len;
        }
        previous = frame.language == LANGUAGE_UNKNOWN ? line : BYTES("");
    }
    return lines;
}

uint32_t *failure_framework_lines(Arena *arena, const Failure *failure, size_t *count)
{
    Bytes trace = failure ? failure->stack_trace : BYTES("");
    uint32_t *numbers = NULL;
    Bytes previous = BYTES("");
    *count = 0;
    for (uint32_t number = 0; trace.len > 0; number++) {
        Bytes line = scan_line(&trace);
        Frame frame = frame_parse_any(line, previous);
        if (frame.language != LANGUAGE_UNKNOWN && !frame_is_application(&frame))
            ARENA_APPEND(arena, numbers, *count, number);
        previous = line;
    }
    return numbers;
}
