/* store/archive/erasure_leftovers.h: what is left of erased letters until a run clears it. */
#pragma once
#include "config/config.h"
#include "store/archive/erasure.h"
#include "store/archive/receipt.h"

MUST_USE bool leftovers_exist(Db *db, bool *exist, Error *err);
/* Fixes the erased letters that the functions below are about; later ones wait for a next run. */
MUST_USE bool leftovers_take(Db *db, bool *exist, Error *err);
/* The first `limit` of them from `first` to `last`. */
MUST_USE bool leftovers_list(Db *db, Id first, Id last, size_t limit, Arena *arena, IdSet *out,
                             Error *err);
/* The tombstones of the next `limit` of them past `*cursor`, which it moves on. */
MUST_USE bool leftovers_keys(Db *db, Id *cursor, size_t limit, Arena *arena, Id **keys,
                             size_t *count, Error *err);
typedef struct {
    const Word *items;
    size_t count;
} WordList;
/* In order, the first `limit` of their words past `*after`, or from the start when that is NULL.
 * `named` gets all that their queries named. */
MUST_USE bool leftovers_words(Db *db, const Word *after, size_t limit, Arena *arena,
                              WordList *words, WordList *named, Error *err);
/* Clears what other tables keep for them or made from them: look-ups, causes, dictionaries, queued
 * compensations, claims and the reasons of their failed replays. */
MUST_USE bool leftovers_clear(Db *db, const Config *config, RunReceipt *receipt, Error *err);
/* Once the archive is rid of them too. */
MUST_USE bool leftovers_forget(Db *db, Id lease, Error *err);
