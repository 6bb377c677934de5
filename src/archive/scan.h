/* archive/scan.h: finding archived letters, oldest first, a bounded step at a time. */
#pragma once
#include "archive/archive.h"
#include "letter/query/query.h"

typedef struct {
    const Query *query;
    Id before;     /* When set, only letters with smaller ids. */
    Id cursor;     /* Only letters past it; each step moves it on. */
    bool finished; /* No letter is left past the cursor. */
} Scan;

/* Whole letters of one file, with their timelines. Erased letters are never among them. */
typedef struct {
    Letter **letters;
    size_t count;
    uint32_t generation; /* Of the manifest that listed the file. */
    size_t skipped_files;
} Scanned;

/* Reads at most one file, so it may find nothing and not be the last step. */
MUST_USE bool scan_step(const Archive *archive, Scan *scan, size_t limit, size_t byte_limit,
                        Arena *arena, Scanned *out, Error *err);

/* The archived copies of letters of one month, whose `ids` are sorted; NULL where there is none. */
MUST_USE bool archive_find(const Archive *archive, const Id *ids, size_t count, Arena *arena,
                           Letter **letters, uint32_t *generation, Error *err);
/* For a letter that is not in the store. Fails with ERROR_NOT_FOUND, saying if it was erased. */
MUST_USE bool archive_get(const Archive *archive, Id id, Arena *arena, Letter **letter,
                          Cause **cause, Error *err);
