/* archive/month.h: changing one month of the archive, which only the holder of the lease does.
 * Files never change: new ones take their place in the manifest, and the old are then deleted. */
#pragma once
#include "archive/archive.h"
#include "dlo/v1/archive_manifest.pb-c.h"
#include "dlo/v1/dead_letter_service.pb-c.h"
#include "store/archive/due.h"

typedef struct {
    const Archive *archive;
    const RunOrder *order;
    int month;
    Arena *arena; /* Of the manifest, and replaced with it. */
    ArchiveManifest *manifest;
    bool unsettled;
    bool claimed;
    const AuditEntry *audit; /* When set, it commits with the manifest. */
} MonthEdit;

MUST_USE bool month_edit_open(const Archive *archive, const RunOrder *order, int month,
                              bool unsettled, MonthEdit *out, Error *err);
void month_edit_clear(MonthEdit *edit);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MonthEdit, month_edit_clear)

/* Comes before the first file is written, so that a later run knows to clear up after this one. */
MUST_USE bool month_claim(MonthEdit *edit, Error *err);
/* Puts `files` in place of `removed` files from `index` on, in the store's manifest and then in the
 * archive's. Pointers into the old manifest are no longer valid. */
MUST_USE bool month_splice(MonthEdit *edit, size_t index, size_t removed, ArchiveFile *const *files,
                           size_t count, Error *err);
/* Deletes the files that the manifest no longer lists. */
MUST_USE bool month_sweep(MonthEdit *edit, Error *err);
