/* store/letters/chains/successors.h: going forwards in chains of deaths. */
#pragma once
#include "base/id.h"
#include "base/lists.h"
#include "store/store.h"

/* The letters that some letters' messages came back as, with one entry for each in every array. */
typedef struct {
    Id *successors;
    size_t *places; /* Of the earlier letter, among those that were asked about. */
    bool *closes;   /* Otherwise it is a second arrival, or only probably that message. */
    size_t count;
} Successions;

MUST_USE bool successions_load(Db *db, IdList ids, Arena *arena, Successions *out, Error *err);
/* Replaces each id with that of the letter which has its message now, by links that closed. */
MUST_USE bool letters_latest(Db *db, IdList ids, Error *err);
