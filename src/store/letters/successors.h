/* store/letters/successors.h: one link forwards in chains of deaths. */
#pragma once
#include "base/id.h"
#include "base/lists.h"
#include "store/store.h"

/* The letters that these letters' messages became, for those that have one. */
MUST_USE bool letters_successors(Db *db, IdList ids, Arena *arena, IdList *out, Error *err);
