/* search/explain/wording.h: a lead as a finding, with the term that selects it. Pure. */
#pragma once
#include "search/explain/leads.h"

/* It has no `query` yet. */
ExplainFinding *wording_of(Arena *arena, const Lead *lead, bool has_baseline);
