/* store/jobs/confirm.h: recording the replays that consumers have processed. */
#pragma once
#include "letter/confirmation.h"
#include "store/store.h"

/* Judges each mark whose outcome is still unspecified, and commits what they confirm. */
MUST_USE bool confirm_marks(Db *db, const char *actor, const ReplayMark *marks,
                            MarkOutcome *outcomes, size_t count, Error *err);
