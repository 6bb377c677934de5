/* ingest/trial.h: finding out whether the store would take a letter, without storing one. */
#pragma once
#include "config/live.h"
#include "store/store.h"

/* Checks the role's rights and the disk, and takes an ordinary report through the transaction that
 * stores letters, which is then undone. */
MUST_USE bool trial_write(LiveConfig *live, Db *db, Error *err);
