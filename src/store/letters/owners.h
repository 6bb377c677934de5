/* store/letters/owners.h: which stored origins and letters a scope owns. */
#pragma once
#include "access/scope.h"
#include "base/id.h"
#include "store/store.h"

/* A row of the table origin. */
typedef struct {
    int64_t id;
    const char *broker;
    const char *queue;
    const char *found_in; /* In place of a queue: see Cause.found_in. */
} StoredOrigin;

typedef struct {
    StoredOrigin *items;
    size_t count;
} StoredOrigins;

/* Those without a queue, and those whose queue has one of the prefixes. No prefix means any. */
MUST_USE bool origins_list(Db *db, TextList prefixes, Arena *arena, StoredOrigins *out, Error *err);
bool scope_owns_stored(const Scope *scope, const StoredOrigin *origin);
/* What the queues of a scope begin with. None for a NULL scope. */
TextList scope_prefixes(Arena *arena, const Scope *scope);
/* Their ids, or NULL for a NULL scope. Causes, jobs and audit entries are owned by these. */
MUST_USE bool origins_owned(Db *db, const Scope *scope, Arena *arena, const Numbers **out,
                            Error *err);

/* Sets each letter that is not owned to NULL. They may be narrow, or NULL already. */
MUST_USE bool letters_keep_owned(Db *db, const Scope *scope, Letter **letters, size_t count,
                                 Error *err);
/* Those of the letters that are owned, or were last sent to a target that is. They come sorted. */
MUST_USE bool letters_within_reach(Db *db, const Scope *scope, IdList ids, Arena *arena,
                                   IdList *out, Error *err);
