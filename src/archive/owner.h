/* archive/owner.h: the file in the archive that names the one store that may write to it. */
#pragma once
#include "archive/archive.h"
#include "base/id.h"

#define OWNER_NAME "store-id"

/* No id when the archive names no store. */
MUST_USE bool owner_read(Backend *backend, Id *out, Error *err);
/* Names this store, if the archive names none or if `take_over`. Does nothing without an archive.
 */
MUST_USE bool owner_record(const Archive *archive, bool take_over, Error *err);
