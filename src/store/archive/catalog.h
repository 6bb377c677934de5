/* store/archive/catalog.h: the store's copy of each archived month's manifest. */
#pragma once
#include "base/id.h"
#include "dlo/v1/archive_manifest.pb-c.h"
#include "dlo/v1/dead_letter_service.pb-c.h"
#include "store/store.h"

typedef struct {
    int month;
    bool has_manifest;
    bool unsettled; /* A run has written to it and has not cleared up. */
    int64_t restored_at_us;
} CatalogMonth;

typedef struct {
    CatalogMonth *items;
    size_t count;
} CatalogMonths;

/* Every month that the store or the archive has, oldest first. */
MUST_USE bool catalog_months(Db *db, Arena *arena, CatalogMonths *out, Error *err);
/* A month that was never archived has an empty manifest of generation 0. */
MUST_USE bool catalog_get(Db *db, int month, Arena *arena, ArchiveManifest **out, Error *err);
/* Takes a manifest that was found in the archive, unless the store knows a later one. */
MUST_USE bool catalog_adopt(Db *db, int month, const ArchiveManifest *manifest, Error *err);

/* These two are for the holder of the lease. A commit leaves the month unsettled, and fails unless
 * the manifest is the next generation. `audit` may be NULL. */
MUST_USE bool catalog_commit(Db *db, Id lease, int month, const ArchiveManifest *manifest,
                             const AuditEntry *audit, Error *err);
MUST_USE bool catalog_settle(Db *db, Id lease, int month, Error *err);
