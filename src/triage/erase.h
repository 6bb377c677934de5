/* triage/erase.h: erasing the letters that match a query: first the store's, then the archive's,
 * so that a letter which is archived meanwhile is still met. */
#pragma once
#include "archive/archive.h"
#include "letter/query/query.h"
#include "store/archive/erasure.h"

typedef struct {
    const Query *query;
    Id before; /* Only letters with smaller ids. */
    bool dry_run;
    Id audit_id;
    const char *actor;
    const char *note;

    /* Where it has got to. */
    bool in_archive;
    Id cursor;
    bool finished;
    ErasedCounts counts;
} Erase;

/* A bounded step. The files still hold the letters until a run has followed. */
MUST_USE bool erase_step(const Archive *archive, Erase *erase, Error *err);
