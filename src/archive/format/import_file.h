/* archive/format/import_file.h: the lines of a file to import, which `dlo import` and the server
 * must read alike, so that a file is known whichever of them had it first. */
#pragma once
#include "archive/format/lines.h"
#include "base/digest.h"

/* Refuses a file that begins as one of another kind. */
MUST_USE bool import_file_check_start(Line first, const char *name, Error *err);
/* Adds a letter to the digest of its file, however the file spells it. Gives what it is known by:
 * its id, or else all of it, packed. */
Bytes import_file_add(Arena *arena, Digest *digest, const Letter *letter);
const char *import_file_id(Arena *arena, const Digest *digest);
