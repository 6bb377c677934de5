/* api/readiness.h: whether the store takes letters, kept fresh so that no probe ever waits. */
#pragma once
#include "ingest/ingest.h"

typedef struct Readiness Readiness; /* Shared by all threads. */

/* All three must outlive it. */
Readiness *readiness_start(LiveConfig *live, Store *store, Ingest *ingest);
/* Not ready from now on: dlo is stopping. */
void readiness_end(Readiness *readiness);
void readiness_free(Readiness *readiness);

/* False, with the reason, when it is not ready. */
bool readiness_check(Readiness *readiness, Error *why_not);
bool readiness_is_ready(Readiness *readiness);
