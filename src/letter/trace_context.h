/* letter/trace_context.h: the distributed trace that a message's headers say it belongs to. */
#pragma once
#include "letter/letter.h"

/* A context as OpenTelemetry needs it for a child span. */
typedef struct {
    uint8_t trace_id[16];      /* A 64-bit id has zeros in front. */
    uint8_t parent_span_id[8]; /* All zero when the headers name none. */
    bool sampled;              /* True when the sender left it undecided. */
} TraceContext;

/* From the first valid one of `traceparent`, `b3`, `X-B3-TraceId` and `sw8`, in lower case and as
 * long as it was sent. "" when there is none, or `message` is NULL. */
const char *trace_id_of(Arena *arena, const Message *message);
/* False when there is none. SkyWalking's ids are free text: one that is not 32 hex digits is
 * hashed, and its spans have no id that could be a parent's. */
bool trace_context_of(Arena *arena, const Message *message, TraceContext *out);
