/* replay/run/batches.h: publishing to targets that may evict, in batches that fit. */
#pragma once
#include "job/eviction.h"
#include "replay/run/window.h"

/* What one worker has learnt of its job's targets. */
typedef struct TargetDepths TargetDepths;
TargetDepths *target_depths_new(void);
void target_depths_free(TargetDepths *depths);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TargetDepths, target_depths_free)

/* As a driver's `publish`, for publications of the window. When a target is full or evicts, the
 * rest stay unsent; an eviction is noted in the window. */
MUST_USE bool batches_publish(TargetDepths *depths, Publisher *publisher, Window *window,
                              Publication **publications, size_t count, Error *err);
