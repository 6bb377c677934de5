/* replay/plan/precedents.h: the letters that have used up a --once-per value before this plan. */
#pragma once
#include "replay/plan/selection.h"

/* Call it for each candidate. */
void precedents_note_origin(Selection *selection, const Letter *letter);
/* Adds them to the plan in the store, once the selection has all its targets. */
MUST_USE bool precedents_add(Selection *selection, Error *err);
