/* server/folding.h: every replica folds the counts' deltas, since any may be the only one that
 * writes them. */
#pragma once
#include "store/store.h"

typedef struct Folding Folding;

Folding *folding_start(Store *store);
void folding_stop(Folding *folding);
