/* archive/erasure.h: the part of a run that completes erasures, in the store and in the archive. */
#pragma once
#include "archive/archive.h"
#include "store/archive/receipt.h"
#include "store/archive/runs.h"

/* For the erasures that the run has taken. It clears all that it can reach, and names the rest in
 * the receipt. They stay for the next run unless nothing is left. */
MUST_USE bool erasures_complete(const Archive *archive, const RunOrder *order, RunReceipt *receipt,
                                Error *err);
