/* replay/ruling.h: what a job's safeguards have decided. All zero lets it go on. */
#pragma once
#include "dlo/v1/replay_service.pb-c.h"

typedef struct {
    PauseReason pause;
    const char *detail; /* Why it must pause or, without a `pause`, wait. */
} Ruling;
