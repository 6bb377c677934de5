/* api/readiness.h: whether the store takes writes, kept fresh so that no probe ever waits. */
#pragma once
#include "store/store.h"

typedef struct Readiness Readiness; /* Shared by all threads. */

Readiness *readiness_start(Store *store);
/* Not ready from now on: dlo is stopping. */
void readiness_end(Readiness *readiness);
void readiness_free(Readiness *readiness);

bool readiness_is_ready(Readiness *readiness);
