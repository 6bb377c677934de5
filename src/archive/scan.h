/* archive/scan.h: finding archived letters, oldest first, a bounded step at a time. */
#pragma once
#include "archive/archive.h"
#include "store/archive/receipt.h"
#include "store/letters/search.h"

/* Finds whole letters with their timelines, oldest first, whatever `scan` says of that. Erased
 * letters are never among them. Reads at most one file, unless it is for an erasure, so it may find
 * nothing and not be the last step. */
MUST_USE bool scan_step(const Archive *archive, Search *scan, size_t limit, size_t byte_limit,
                        Arena *arena, Found *out, Error *err);

/* Adds what a step could not read to what an erasure has left. */
void scan_name_unread(const Found *found, RunReceipt *receipt);

/* The archived copies of letters of one month, whose `ids` are sorted; NULL where there is none. */
MUST_USE bool archive_find(const Archive *archive, const Id *ids, size_t count, Arena *arena,
                           Letter **letters, uint32_t *generation, Error *err);
/* For a letter that is not in the store. Fails with ERROR_NOT_FOUND, saying if it was erased. */
MUST_USE bool archive_get(const Archive *archive, Id id, Arena *arena, Letter **letter,
                          Cause **cause, Error *err);
