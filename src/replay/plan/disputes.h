/* replay/plan/disputes.h: letters whose origin is disputed, and the words for them in a plan. */
#pragma once
#include "replay/rereader.h"

/* The dead-letter queue and the candidates that it left. */
const char *dispute_describe(Arena *arena, const Source *source);
/* Weighs the origin of a letter that was stored unweighed. NULL when it holds, and else as above.
 * The rereader's reader may be disconnected afterwards. */
const char *dispute_find(Rereader *rereader, const Letter *letter, Arena *arena);
/* For an Omission. */
const char *disputes_text(Arena *arena, TextList disputes);
