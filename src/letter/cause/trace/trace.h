/* letter/cause/trace/trace.h: reads stack traces, in each Language. */
#pragma once
#include "dlo/v1/letter.pb-c.h"
#include "letter/cause/exception.h"

enum {
    FRAME_LINES_BYTES_MAX = 32 * 1024
};

typedef struct {
    Language language; /* LANGUAGE_UNKNOWN when it has no frame. */
    /* The innermost exception. When it has no frame of the application, it takes that of the
     * nearest exception around it. */
    Exception root;
    /* What a Python or Ruby program was handling when it raised `root`. The bug may be in either.
     */
    Exception handled;
} StackTrace;

/* Takes any bytes, and time linear in their number. */
StackTrace stack_trace_read(Bytes trace);

/* The exception's frame, which must point into `trace`; or, if unrelated bugs would share that,
 * its caller's or one with its line. */
Frame exception_blamed_frame(const Exception *exception, Bytes trace);

/* The lines that are surely frames, verbatim, without those that hold values or change from one
 * run to the next: so no customer's data, and the same for two failures of one bug. */
Bytes stack_trace_frame_lines(Arena *arena, Bytes trace);
/* The numbers, from 0, of the lines of its trace that are frames but not the application's.
 * `failure` may be NULL. */
uint32_t *failure_framework_lines(Arena *arena, const Failure *failure, size_t *count);
