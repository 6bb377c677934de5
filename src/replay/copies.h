/* replay/copies.h: what a copy may not do. Plans ask, and workers ask again before they send. */
#pragma once
#include "replay/route.h"

MUST_USE bool copy_check_request(const PlanReplayRequest *request, Error *err);
/* Whether the route leads where the real message failed or would be sent, as far as dlo can tell.
 */
bool copy_goes_to_origin(const Config *config, const Letter *letter, const Route *route);
