/* replay/plan/warnings.h: what an operator should know before confirming a plan. */
#pragma once
#include "replay/plan/selection.h"

/* Adds the causes' titles, the warnings, and samples of the repair. `twins` is how many of its
 * letters look like the message of another. A broker or a fixer that is down is only a warning. */
MUST_USE bool plan_add_warnings(Plan *plan, const Selection *selection, uint64_t twins,
                                PlanOverlaps overlaps, Error *err);
