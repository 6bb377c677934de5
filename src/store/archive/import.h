/* store/archive/import.h: storing letters as they were: with their ids, states and timelines.
 * Unlike intake it raises no event, so no rule or alert sees them as new. */
#pragma once
#include "base/id.h"
#include "config/config.h"
#include "dlo/v1/archive_service.pb-c.h"
#include "dlo/v1/dead_letter_service.pb-c.h"
#include "letter/letter.h"
#include "store/store.h"

typedef struct {
    Id id;
    Letter *letter;        /* With exact texts, and never `replaying`. */
    bool is_nameless;      /* It came without an id, so a tombstone knows it by its content. */
    uint32_t generation;   /* Of its month's manifest, when the archive was asked about it. */
    ImportOutcome outcome; /* An item that has one already is passed over. */
    size_t place;          /* For the caller. */
} ImportItem;

typedef struct {
    const Config *config;
    bool restoring; /* The letters are from the archive, and all of one month. */
    Id audit_id;
    AuditEntry audit; /* Without its count. */
    Id file;          /* A digest of the file that the letters are from. */
} ImportOptions;

/* Whether `letter` may take the place of a copy at that revision and state. Only a later revision
 * may, and never one that would let a handled letter be sent again. */
bool import_supersedes(const Letter *letter, uint32_t revision, State state, bool has_succeeded);

/* Commits all or none, and sets each outcome. `items` is sorted by id, and no two that are
 * without an outcome share one. ERROR_CONFLICT means that a month's manifest or one of the letters
 * was written meanwhile: ask the archive again, and retry. */
MUST_USE bool import_store(Db *db, const ImportOptions *options, ImportItem *items, size_t count,
                           Error *err);

typedef struct {
    int64_t first_imported_us;
    int64_t ordinal; /* Among the equal letters of this import, from 1; 0 if another file had it. */
} Occurrence;

/* Counts letters without ids into an import, by a digest of each. Fills `count` of `out`. */
MUST_USE bool import_count_occurrences(Db *db, Id import, Id file, const Id *digests, size_t count,
                                       Occurrence *out, Error *err);
