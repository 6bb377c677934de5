/* store/letters/successors.h: going forwards in chains of deaths. */
#pragma once
#include "base/id.h"
#include "base/lists.h"
#include "store/store.h"

/* The letters that these letters' messages became, for those that have one. */
MUST_USE bool letters_successors(Db *db, IdList ids, Arena *arena, IdList *out, Error *err);
/* Replaces each id with that of the letter which has its message now. */
MUST_USE bool letters_latest(Db *db, IdList ids, Error *err);
