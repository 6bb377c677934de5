/* job/rise.c: the background's rate, and the noise around it. */
#include "job/rise.h"

#include <math.h>
#include <stdlib.h>

enum {
    SLICES = 8,
    SLICES_MAX = 64,
    /* Failures in fewer slices than this are bursts. */
    STEADY_SLICES = 3,
    /* The background is taken to be within this many standard deviations of its mean. */
    DEVIATIONS = 4,
};

#define SLICE_LEAST_US (250 * MILLISECOND_US)

static double count_between(const Failures *failures, int64_t from_us, int64_t to_us)
{
    size_t count = 0;
    for (size_t i = 0; i < failures->count; i++)
        count += failures->times_us[i] >= from_us && failures->times_us[i] < to_us;
    return (double)count;
}

static int compare_counts(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Failures a microsecond in the last `span_us`, leaving out the slices that hold a burst. */
static double steady_rate(const Failures *before, int64_t span_us)
{
    int64_t slice_us = span_us / SLICES;
    double counts[SLICES];
    for (int i = 0; i < SLICES; i++)
        counts[i] =
            count_between(before, before->to_us - (i + 1) * slice_us, before->to_us - i * slice_us);
    qsort(counts, SLICES, sizeof *counts, compare_counts);
    double sum = 0;
    int kept = 0;
    int busy = 0;
    for (; kept < SLICES && counts[kept] <= 2 * counts[SLICES / 2] + 2; kept++) {
        sum += counts[kept];
        busy += counts[kept] > 0;
    }
    return busy >= STEADY_SLICES ? sum / (double)(kept * slice_us) : 0;
}

/* A replay that fails at once shows as a burst at the start, even in a background that hides it in
 * the total. */
static double burst_at_start(const Failures *during)
{
    double burst = 0;
    int64_t length_us = during->to_us - during->from_us;
    for (int slices = SLICES; slices <= SLICES_MAX && length_us / slices >= SLICE_LEAST_US;
         slices *= 2) {
        int64_t slice_us = length_us / slices;
        double most = 0;
        for (int64_t from_us = during->from_us + slice_us; from_us + slice_us <= during->to_us;
             from_us += slice_us)
            most = fmax(most, count_between(during, from_us, from_us + slice_us));
        double first = count_between(during, during->from_us, during->from_us + slice_us);
        burst = fmax(burst, first - most - 1.5 * sqrt(most));
    }
    return burst;
}

uint64_t rise_above_background(const Failures *before, const Failures *during)
{
    int64_t half_us = MAX((during->to_us - during->from_us) / 2, 1);
    double late = count_between(during, during->to_us - half_us, INT64_MAX);
    /* Nobody knows how long the background has lasted, so each span is tried. One whose rate is
     * far above that of the latest failures saw something that has stopped since. */
    double expected = 0;
    int64_t known_us = before->to_us - before->from_us;
    for (int64_t span_us = MIN(SECOND_US, known_us); span_us >= SLICES && span_us <= known_us;
         span_us *= 2) {
        double in_half = steady_rate(before, span_us) * (double)half_us;
        if (in_half <= 3 * late + 6)
            expected = MAX(expected, 2 * MIN(in_half, late + 1));
    }
    return (uint64_t)fmax((double)during->count - expected - DEVIATIONS * sqrt(expected),
                          burst_at_start(during));
}
