/* replay/run/worker.h: runs one job, for as long as it has the lease and something to do. */
#pragma once
#include "base/thread.h"
#include "config/live.h"
#include "store/jobs/lease.h"
#include "telemetry/telemetry.h"

/* Returns when the job has ended or paused, must wait for a broker or a fixer, or `stop` is raised.
 * While `crowded` is raised it also returns after a few seconds, to let other jobs have a turn.
 * It follows a reload between windows.
 * When it returns it has recorded what was in flight and given the lease up, if the store allowed.
 */
void worker_run(LiveConfig *live, Store *store, Telemetry telemetry, Lease lease, Signal *stop,
                Signal *crowded);
