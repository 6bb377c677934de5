/* archive/merge.h: letters into a month's files, which stay sorted and never overlap, so
 * that the archive has each letter once. */
#pragma once
#include "archive/month.h"

/* Archives the first of the `due` letters: as many as fall in one file, or between two, up to
 * `*last`. Leaves in `*due` those that are verified to be in the archive. */
MUST_USE bool merge_in(MonthEdit *edit, DueLetters *due, Id *last, Error *err);
