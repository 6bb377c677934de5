/* search/explain/contrast.h: whether two shares differ enough to tell, and by more than chance. */
#pragma once
#include "search/explain/letter_set.h"

enum {
    /* A side with fewer letters proves nothing. */
    CONTRAST_LETTERS_MIN = 3
};

/* On each side, how many letters of how many something is true of. */
typedef struct {
    size_t hits[SIDES];
    size_t totals[SIDES];
} Contrast;

/* 0 for a side without letters. */
double contrast_share(const Contrast *contrast, Side side);
/* The selection's share less the baseline's. */
double contrast_gap(const Contrast *contrast);
/* `tries` is how many things were tried that had as good a chance. `worth` is, for each side, how
 * many independent letters one letter counts for: at most 1. */
bool contrast_stands_out(const Contrast *contrast, double tries, const double worth[SIDES]);
