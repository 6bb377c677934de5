/* triage/retention.h: one pass of an entry of `retention` through the store, a batch at a time. */
#pragma once
#include "config/config.h"
#include "store/letters/search.h"

typedef struct {
    const Config *config;
    size_t index; /* Into `config->retention`. */
    Id audit_id;  /* All that it deletes is one entry of the audit log. */
    Id cursor;
    int64_t now_us; /* When it began; 0 before its first step. */
    bool is_finished;
    uint64_t deleted;
} RetentionPass;

/* Deletes at most one batch, in one transaction. It is safe to repeat after a failure, and beside
 * other replicas. */
MUST_USE bool retention_step(Db *db, RetentionPass *pass, Error *err);
