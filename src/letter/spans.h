/* letter/spans.h: a letter's death and its replays, as spans of the message's own trace.
 * They hold nothing of the message, and none of the failure's text. */
#pragma once
#include "base/id.h"
#include "letter/letter.h"
#include "telemetry/span.h"

/* Both are false for a message that belongs to no trace. `*out` points into `arena`. */

/* From the failure to the receipt of the letter `id`, under the span that sent the message. */
bool span_of_death(Arena *arena, const Letter *letter, Id id, const char *cause_id, Span *out);
/* Under the stored letter's death. The caller sets the times and `failed`. */
bool span_of_replay(Arena *arena, const Letter *letter, Id job, const Origin *target, Span *out);
