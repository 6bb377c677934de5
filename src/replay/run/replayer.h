/* replay/run/replayer.h: takes jobs as they fall due, and gives each a thread of its own. */
#pragma once
#include "config/live.h"
#include "store/store.h"
#include "telemetry/telemetry.h"

typedef struct Replayer Replayer;

Replayer *replayer_start(LiveConfig *live, Store *store, Telemetry telemetry);
/* Waits until the windows in flight are recorded and the leases given up, so the store must still
 * work. Accepts NULL. */
void replayer_stop(Replayer *replayer);
