/* archive/verify.h: checking the archive against its manifests, and those against the store. */
#pragma once
#include "archive/archive.h"
#include "base/id.h"
#include "dlo/v1/archive_service.pb-c.h"

/* Checks the files past `*cursor` for a few seconds, adding to `out`. Moves the cursor on, and
 * clears it after the last file. Damage is a fault in `out`; an archive out of reach is an error.
 */
MUST_USE bool verify_step(const Archive *archive, Id *cursor, Arena *arena,
                          VerifyArchiveResponse *out, Error *err);
