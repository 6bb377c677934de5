/* letter/erasure/fragments.h: the texts that recorded queries looked for, which may begin or end
 * in the middle of a word. A letter is searched for all of them at once. */
#pragma once
#include "base/bytes.h"

enum {
    FRAGMENT_BYTES_MIN = 3
};

/* Folded as query_fold does. */
typedef struct {
    Bytes *items;
    size_t count;
} Fragments;

/* Once all are added. Leaves each once, and drops those that are too short to name anybody. */
void fragments_sort(Fragments *fragments);
/* Visits a fragment for each place in `folded` that has it. */
void fragments_find(const Fragments *fragments, Bytes folded,
                    void (*visit)(Bytes fragment, const void *context), const void *context);
