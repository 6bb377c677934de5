/* triage/erase_listed.h: erasing the letters of a closed list, wherever each is by now. */
#pragma once
#include "archive/archive.h"
#include "store/archive/erasure.h"
#include "store/archive/erasure_lists.h"

typedef struct {
    IdList letters; /* None once the list is empty. */
    /* For each: why it is left if it turns out not to be erased, or NULL if it is nowhere. */
    const char **problems;
    const char *unread; /* Why the archive could not give some of them, or NULL. */
} ListedStep;

/* Erases its first letters, and adds to `counts`. The caller strikes them off. */
MUST_USE bool erase_listed_step(const Archive *archive, const Erasure *erasure, Id list,
                                Arena *arena, ErasedCounts *counts, ListedStep *out, Error *err);

/* Works for some seconds on an erasure that was approved. `*worked` is false when there is none. */
MUST_USE bool erase_approved(const Archive *archive, bool *worked, Error *err);
