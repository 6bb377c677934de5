/* store/audit.h: the record of what operators and rules did, and of who read what. */
#pragma once
#include "base/id.h"
#include "base/lists.h"
#include "dlo/v1/dead_letter_service.pb-c.h"
#include "store/store.h"

/* Call it in the transaction of the change. The entry's time is that of its id. Writing an id
 * again adds to its count, so that a change made in chunks has one entry. `causes` are those
 * of its letters: they and its job say which teams may see it. With neither, no team does. */
MUST_USE bool audit_write(Db *db, Id id, const AuditEntry *entry, Numbers causes, Error *err);

/* One answer with the content of letters. */
typedef struct {
    AuditEntry entry;
    Numbers causes;
    int64_t answer;    /* The same for the same letters. */
    bool stands_alone; /* It joins no earlier entry. */
} AuditedRead;

/* Joins a recent entry that says the same, and adds nothing to one that has that answer already.
 * It commits by itself, and does not wait for a standby. */
MUST_USE bool audit_write_read(Db *db, const AuditedRead *read, Error *err);

/* Newest first, from below `before`. With `origins`, only entries that are all about those. */
MUST_USE bool audit_list(Db *db, const ListAuditEntriesRequest *filter, const Numbers *origins,
                         Id before, size_t limit, Arena *arena, AuditEntry ***entries,
                         size_t *count, Error *err);
/* `*out` is NULL unless audit_list would give the entry. */
MUST_USE bool audit_get(Db *db, Id id, const Numbers *origins, Arena *arena, AuditEntry **out,
                        Error *err);
/* The actions of the entries that audit_list would give, sorted. */
MUST_USE bool audit_actions(Db *db, const Numbers *origins, Arena *arena, TextList *out,
                            Error *err);
