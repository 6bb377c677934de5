/* archive/tombstones.h: the archive's copy of the tombstones, so that a new store, too, refuses an
 * old export of an erased letter. Without an archive both do nothing. */
#pragma once
#include "archive/archive.h"

/* Writes those of the erasures that this run has taken. */
MUST_USE bool tombstones_publish(const Archive *archive, Error *err);
/* Gives the store those that it has not seen. */
MUST_USE bool tombstones_discover(const Archive *archive, Error *err);
