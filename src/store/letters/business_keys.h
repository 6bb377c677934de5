/* store/letters/business_keys.h: which business keys are indexed, since when, and how often they
 * were found. */
#pragma once
#include "base/id.h"
#include "letter/field.h"
#include "store/store.h"

typedef struct {
    Id indexed_since; /* Letters before it must be scanned. The ceiling when none is indexed. */
    int64_t found;    /* Counted for each report and each drained copy. */
    int64_t missing;
} KeyCoverage;

/* What decides a key's values: its field and, for one in bodies, how those are decoded. */
const char *business_key_selector(Arena *arena, const BusinessKey *key);

/* Notes that letters get these keys from now on. Safe to repeat. */
MUST_USE bool business_keys_register(Db *db, const BusinessKeys *keys, Error *err);
/* The same in a running server, where a store that looks empty may be about to get letters that
 * an earlier config indexed. */
MUST_USE bool business_keys_register_late(Db *db, const BusinessKeys *keys, Error *err);
MUST_USE bool business_key_coverage(Db *db, const BusinessKey *key, KeyCoverage *out, Error *err);

/* For a transaction that indexes letters by `keys`. Any other key that is registered is then no
 * longer indexed for every letter, and is forgotten. */
MUST_USE bool business_keys_forget_others(Db *db, const BusinessKeys *keys, Error *err);
/* Notes that the letters between the two ids have been indexed by these keys. */
MUST_USE bool business_keys_extend(Db *db, const BusinessKeys *keys, Id from, Id before,
                                   Error *err);
/* Has keys in bodies scanned for, until the letters up to now are indexed again. */
MUST_USE bool business_keys_distrust_bodies(Db *db, Error *err);
