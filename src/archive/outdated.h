/* archive/outdated.h: finding a store that is behind its archive, as after restoring a backup. */
#pragma once
#include "archive/archive.h"
#include "dlo/v1/archive_manifest.pb-c.h"

/* Fails with ERROR_CORRUPT when the store has a letter of this verified file at an earlier
 * revision. Such a letter may be open although it was replayed. */
MUST_USE bool check_store_is_current(const Archive *archive, const ArchiveManifest *manifest,
                                     const ArchiveFile *file, Bytes content, Error *err);
