/* search/explain/contrast.c: a least difference, and a G-test with Bonferroni's correction. */
#include "search/explain/contrast.h"

#include <math.h>

/* The chance that letters which do not differ give any finding. */
#define FALSE_ALARM 0.001
#define LARGE_GAP 0.2
/* A smaller gap will do when the share is several times the baseline's. */
#define SMALL_GAP 0.1
#define LARGE_RATIO 3

double contrast_share(const Contrast *contrast, Side side)
{
    size_t total = contrast->totals[side];
    return total > 0 ? (double)contrast->hits[side] / (double)total : 0;
}

double contrast_gap(const Contrast *contrast)
{
    return contrast_share(contrast, SIDE_SELECTION) - contrast_share(contrast, SIDE_BASELINE);
}

static double surprise(double share, double expected)
{
    return share > 0 ? share * log(share / expected) : 0;
}

/* The log of how much likelier the counts are if the sides differ than if they do not. */
static double evidence(const Contrast *contrast, const double worth[SIDES])
{
    double letters[SIDES];
    double hits = 0;
    for (Side side = 0; side < SIDES; side++) {
        letters[side] = worth[side] * (double)contrast->totals[side];
        hits += letters[side] * contrast_share(contrast, side);
    }
    double expected = hits / (letters[SIDE_SELECTION] + letters[SIDE_BASELINE]);
    double sum = 0;
    for (Side side = 0; side < SIDES; side++) {
        double share = contrast_share(contrast, side);
        sum += letters[side] * (surprise(share, expected) + surprise(1 - share, 1 - expected));
    }
    return sum;
}

bool contrast_stands_out(const Contrast *contrast, double tries, const double worth[SIDES])
{
    double gap = contrast_gap(contrast) + 1e-9;
    bool is_multiple = contrast_share(contrast, SIDE_SELECTION) >=
                       LARGE_RATIO * contrast_share(contrast, SIDE_BASELINE);
    return contrast->hits[SIDE_SELECTION] >= CONTRAST_LETTERS_MIN &&
           contrast->totals[SIDE_BASELINE] >= CONTRAST_LETTERS_MIN &&
           gap >= (is_multiple ? SMALL_GAP : LARGE_GAP) &&
           evidence(contrast, worth) >= log(tries / FALSE_ALARM);
}
