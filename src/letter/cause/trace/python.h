/* letter/cause/trace/python.h: Python's tracebacks, for trace.c. */
#pragma once
#include "letter/cause/trace/trace.h"

/* Sets `root` and `handled`. */
void stack_trace_read_python(Bytes trace, StackTrace *out);
