/* store/archive/erasure_quotes.h: every place in the store that may quote a letter other than its
 * own. Each function shows the censor all words there. Without a receipt it changes nothing. */
#pragma once
#include "letter/erasure/censor.h"
#include "store/archive/receipt.h"
#include "store/store.h"

/* Of the queries that jobs and the audit log have recorded. */
MUST_USE bool quotes_load_fragments(Db *db, Arena *arena, Fragments *out, Error *err);

/* Recorded queries, notes, details, errors, causes and queued notices. */
MUST_USE bool quotes_clear_texts(Db *db, const Censor *censor, RunReceipt *receipt, Error *err);
/* For the holder of the archive's lease, so that no month is being rebuilt. */
MUST_USE bool quotes_clear_timelines(Db *db, const Censor *censor, RunReceipt *receipt, Error *err);
/* Cancels, in the name of `actor`, a plan whose repair quotes erased letters or was only for them.
 * A job that has started is never changed: what it holds is named as left. */
MUST_USE bool quotes_clear_jobs(Db *db, const Censor *censor, const char *actor,
                                RunReceipt *receipt, Error *err);
