/* replay/run/telemetry.h: the metrics and spans of letters that go out. */
#pragma once
#include "replay/run/window.h"
#include "telemetry/telemetry.h"

/* Once the window's fates are recorded. */
void replay_note_window(Telemetry telemetry, Id job, const Window *window);
