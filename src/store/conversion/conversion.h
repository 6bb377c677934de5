/* store/conversion/conversion.h: moving the letters that 0.1.0 stored into blocks. They can be read
 * and changed all the while. */
#pragma once
#include "config/config.h"
#include "store/store.h"

/* Converts some letters, or drops the old tables of a month that is done, in one transaction.
 * `*more` is false when nothing is left that another replica is not doing. */
MUST_USE bool conversion_step(Db *db, const Config *config, bool *more, Error *err);
/* The months that are left. */
MUST_USE bool conversion_months_left(Db *db, int64_t *months, Error *err);
