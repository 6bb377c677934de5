/* archive/run.h: one run of the archiver. Any step can be repeated, so the next run finishes what
 * a failed or lost one began. */
#pragma once
#include "archive/archive.h"
#include "store/archive/receipt.h"
#include "store/archive/runs.h"

/* Sets which letters are due. `before_us` stands in for `after`, unless it is 0. An automatic run
 * takes only whole months, so that each is rebuilt once. */
void run_set_times(RunOrder *order, const ArchiveConfig *config, int64_t before_us);

/* Fills `due` and `expired`, and gives the number of due letters. */
MUST_USE bool run_preview(const Archive *archive, const RunOrder *order, Arena *arena,
                          RunArchiveResponse *out, uint64_t *total, Error *err);

/* A month that fails does not keep the others from being done. It opens the receipt if it has to
 * do with an erasure. */
MUST_USE bool run_execute(const Archive *archive, const RunOrder *order, RunReceipt *receipt,
                          Error *err);

/* Those with letters, oldest first. */
MUST_USE bool archived_months(Db *db, Arena *arena, ArchivedMonth ***months, size_t *count,
                              Error *err);
