/* store/blocks/cut_trace.h: a stack trace without the lines that its dictionary has. Pure. */
#pragma once
#include "base/bytes.h"
#include "base/error.h"

/* Any dictionary will do. One made of the trace's own lines, in their order, saves the most. */
Bytes trace_cut(Arena *arena, Bytes trace, Bytes dictionary);
/* False when `cut` is damaged, or was made with a longer dictionary. */
MUST_USE bool trace_restore(Arena *arena, Bytes cut, Bytes dictionary, Bytes *trace);
