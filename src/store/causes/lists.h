/* store/causes/lists.h: lists of causes or totals that wait for their caller's next call. */
#pragma once
#include "base/bytes.h"
#include "base/id.h"
#include "store/store.h"

typedef struct {
    Id key;
    int64_t saves; /* 0 for a list that the store does not have. */
    Bytes progress;
    Bytes content;
} KeptList;

/* Fills in the list with that key. Of one that was saved in chunks, `content` is only that chunk.
 */
MUST_USE bool kept_list_load(Db *db, KeptList *list, int32_t chunk, Arena *arena, Error *err);
/* `starts`, if any, are where each chunk of the content begins, and then its end. Nothing is
 * saved if another call has saved the list since it was loaded, or if it is gone. */
MUST_USE bool kept_list_save(Db *db, const KeptList *list, const int64_t *starts,
                             size_t start_count, bool *is_saved, Error *err);
MUST_USE bool kept_lists_expire(Db *db, Error *err);
