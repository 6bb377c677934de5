/* store/audit.h: the record of what operators and rules did. */
#pragma once
#include "base/id.h"
#include "dlo/v1/dead_letter_service.pb-c.h"
#include "store/store.h"

/* Call it in the transaction of the change. The entry's time is that of its id. Writing an id
 * again adds to its count, so that a change made in chunks has one entry. */
MUST_USE bool audit_write(Db *db, Id id, const AuditEntry *entry, Error *err);

/* Newest first, from below `before`. */
MUST_USE bool audit_list(Db *db, const ListAuditEntriesRequest *filter, Id before, size_t limit,
                         Arena *arena, AuditEntry ***entries, size_t *count, Error *err);
