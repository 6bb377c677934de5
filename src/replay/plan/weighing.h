/* replay/plan/weighing.h: what a plan weighs against the limits of `approval`. */
#pragma once
#include "replay/repair/repair.h"
#include "search/reader.h"
#include "store/jobs/plans.h"

/* Sets the candidate's amount, in `arena`, as the letter will be sent. `repair` may be NULL. */
void weigh_candidate(const ApprovalPolicy *policy, const Repair *repair, const Letter *letter,
                     const RepairResult *result, Arena *arena, Candidate *candidate);
/* Says in the plan whether it would await approval if the caller started it now. */
MUST_USE bool weigh_plan(Reader *reader, const Weight *weight, Plan *plan, Error *err);
