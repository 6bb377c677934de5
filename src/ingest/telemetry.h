/* ingest/telemetry.h: the metrics and spans of letters that come in. */
#pragma once
#include "ingest/ingest.h"
#include "telemetry/telemetry.h"

/* `submissions` are the batch that was committed, or refused when `stored` is false. */
void ingest_note_batch(Telemetry telemetry, const GQueue *submissions, bool stored,
                       int64_t took_us);
