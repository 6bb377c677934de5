/* store/blocks/dictionaries.h: the frame lines that were cut out of stack traces, as one reader has
 * loaded them. */
#pragma once
#include "base/bytes.h"
#include "store/store.h"

int64_t dictionary_id_of(Bytes content);

typedef struct Dictionaries Dictionaries;
Dictionaries *dictionaries_new(void);
void dictionaries_free(Dictionaries *dictionaries);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dictionaries, dictionaries_free)

/* Loads those that it lacks. It may forget earlier ones, to stay small. */
MUST_USE bool dictionaries_load(Dictionaries *dictionaries, Db *db, const int64_t *ids,
                                size_t count, Error *err);
/* Empty for 0, and for one that is missing or damaged. */
Bytes dictionaries_get(const Dictionaries *dictionaries, int64_t id);
