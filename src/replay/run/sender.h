/* replay/run/sender.h: publishing a window's held letters. */
#pragma once
#include "replay/publishers.h"
#include "replay/run/batches.h"

/* Opens the publishers that the window needs. It may be called while another is being sent. */
MUST_USE bool sender_connect(Publishers *publishers, const Window *window, Error *err);
/* Sets the items' fates. False when a broker was out of reach: the fates still count. */
MUST_USE bool sender_send(Publishers *publishers, TargetDepths *depths, Window *window, Error *err);
