/* store/intake/rights.h: whether the role may write what letters of any kind need. */
#pragma once
#include "store/store.h"

/* The error names each right that is missing. Cheap, and it waits for no lock. */
MUST_USE bool intake_check_rights(Db *db, Error *err);
