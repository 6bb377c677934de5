/* archive/format/manifest.h: each month's list of files. The store commits it first and the archive
 * then gets a copy, from which a store that does not know the month takes it. */
#pragma once
#include "archive/archive.h"
#include "base/id.h"
#include "dlo/v1/archive_manifest.pb-c.h"

enum {
    MANIFEST_FORMAT = 1
};
#define MANIFEST_NAME "manifest.json"

/* The archive's copy. ERROR_NOT_FOUND when it has none, ERROR_CORRUPT when that is damaged. */
MUST_USE bool manifest_fetch(const Archive *archive, int month, Arena *arena, ArchiveManifest **out,
                             Error *err);
/* Writes the archive's copy and reads it back. */
MUST_USE bool manifest_publish(const Archive *archive, const ArchiveManifest *manifest, Error *err);
bool manifest_equal(const ArchiveManifest *a, const ArchiveManifest *b);

/* The month's manifest: the store's, after it has adopted a later one from the archive. Unless it
 * is NULL, `*published` says whether the archive's copy is the same. */
MUST_USE bool manifest_refresh(const Archive *archive, int month, Arena *arena,
                               ArchiveManifest **out, bool *published, Error *err);

typedef struct {
    int *items;
    size_t count;
} Months;
/* The months that the archive has a folder for, in no order. */
MUST_USE bool manifests_list(const Archive *archive, Arena *arena, Months *out, Error *err);
/* Refreshes each of them. With ERROR_CORRUPT, all that are not damaged were refreshed. */
MUST_USE bool manifests_discover(const Archive *archive, Error *err);

/* The index of the first file whose last id is not below `id`; `n_files` when there is none. */
size_t manifest_seek(const ArchiveManifest *manifest, Id id);
