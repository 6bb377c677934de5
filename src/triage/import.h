/* triage/import.h: bringing letters into the store as they were, from a file or the archive. */
#pragma once
#include "archive/scan.h"
#include "store/archive/import.h"

/* Fills one of `results` for each letter. `options->audit_id` names the import. */
MUST_USE bool letters_import(const Archive *archive, const ImportOptions *options, Letter **letters,
                             size_t count, Arena *arena, ImportResult **results, Error *err);

/* One step of the scan, whose letters it restores. Adds to the counts of `out`. */
MUST_USE bool letters_restore(const Archive *archive, const ImportOptions *options, Scan *scan,
                              RestoreLettersResponse *out, Error *err);
