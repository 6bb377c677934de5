/* archive/writer.h: letters, in order of id, into files of bounded size. */
#pragma once
#include "archive/archive.h"
#include "dlo/v1/archive_manifest.pb-c.h"

typedef struct Writer Writer;

/* Its files are named for the generation after `manifest`'s, and take `file_letters` each. What
 * describes them is put in `arena`. */
Writer *writer_new(const Archive *archive, const ArchiveManifest *manifest, size_t file_letters,
                   Arena *arena);
void writer_free(Writer *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Writer, writer_free)

/* `letter` is what line_parse makes of `line`. */
MUST_USE bool writer_add(Writer *writer, Bytes line, const Letter *letter, Error *err);
/* Once true, every file has been read back and verified. */
MUST_USE bool writer_finish(Writer *writer, ArchiveFile ***files, size_t *count, Error *err);

/* The generation in the name of a file that a writer made, or left half made; else 0. */
uint64_t writer_generation_of(const char *name);
