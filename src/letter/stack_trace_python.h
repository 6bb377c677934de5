/* letter/stack_trace_python.h: Python's tracebacks, for stack_trace.c. */
#pragma once
#include "letter/stack_trace.h"

/* Sets `root` and `handled`. */
void stack_trace_read_python(Bytes trace, StackTrace *out);
