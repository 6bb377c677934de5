/* replay/telemetry.h: the metrics and spans of letters that go out. */
#pragma once
#include "base/telemetry.h"
#include "replay/window.h"

/* Once the window's fates are recorded. */
void replay_note_window(Telemetry telemetry, Id job, const Window *window);
