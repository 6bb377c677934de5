/* letter/spans.c: span ids are digests, so any replica can name a death as a replay's parent. */
#include "letter/spans.h"

#include "base/clock.h"
#include "base/digest.h"
#include "letter/trace_context.h"

#include <string.h>

enum {
    TYPE_BYTES_MAX = 255
};

/* A death has no job. */
static void derive_span_id(Id letter, Id job, uint8_t span_id[static 8])
{
    Digest digest = DIGEST_OF(bytes_of(&letter, sizeof letter), bytes_of(&job, sizeof job));
    memcpy(span_id, digest.bytes, 8);
}

bool span_of_death(Arena *arena, const Letter *letter, Id id, const char *cause_id, Span *out)
{
    TraceContext context;
    if (!trace_context_of(arena, letter->message, &context))
        return false;
    const Failure *failure = letter->failure;
    int64_t received_us = id_time_us(id);
    *out = (Span){
        .name = arena_printf(arena, "dead-letter %s", letter->origin->queue),
        .kind = SPAN_CONSUMER,
        .start_us = failure->time ? MIN(timestamp_to_us(failure->time), received_us) : received_us,
        .end_us = received_us,
        .failed = true,
        .sampled_by_sender = context.sampled,
        .attributes = {
            {"messaging.destination.name", letter->origin->queue},
            {"error.type", bytes_to_text(arena, bytes_slice(failure->type, 0, TYPE_BYTES_MAX))},
            {"dlo.broker", letter->origin->broker},
            {"dlo.letter.id", id_format(arena, id)},
            {"dlo.cause.id", cause_id},
            {"dlo.reason", proto_enum_word(arena, &reason__descriptor, (int)failure->reason)},
        }};
    memcpy(out->trace_id, context.trace_id, sizeof out->trace_id);
    memcpy(out->parent_id, context.parent_span_id, sizeof out->parent_id);
    derive_span_id(id, (Id){0}, out->id);
    return true;
}

bool span_of_replay(Arena *arena, const Letter *letter, Id job, const Origin *target, Span *out)
{
    TraceContext context;
    if (!trace_context_of(arena, letter->message, &context))
        return false;
    *out = (Span){.name = arena_printf(arena, "replay %s", target->queue),
                  .kind = SPAN_PRODUCER,
                  .sampled_by_sender = context.sampled,
                  .attributes = {
                      {"messaging.destination.name", target->queue},
                      {"dlo.broker", target->broker},
                      {"dlo.letter.id", letter->id},
                      {"dlo.job.id", id_format(arena, job)},
                  }};
    memcpy(out->trace_id, context.trace_id, sizeof out->trace_id);
    derive_span_id(id_of(letter->id), (Id){0}, out->parent_id);
    derive_span_id(id_of(letter->id), job, out->id);
    return true;
}
