/* store/archive/brief.h: work that takes a lock which ingest needs. Only for files in store/. */
#pragma once
#include "store/store.h"

/* One whole transaction, whose waits are short. */
typedef bool BriefWork(Db *db, void *context, Error *err);

/* Tries again after each timeout, with pauses in which those who were held up can go on. */
MUST_USE bool brief_retry(Db *db, BriefWork *work, void *context, Error *err);
