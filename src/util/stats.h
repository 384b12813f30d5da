/* The statistics behind summaries, comparisons and noise reports. All values must be finite. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    size_t n;
    double mean; /* NaN if n is 0 */
    double std;  /* of the sample; NaN if n is below 2 */
} mb_moments;

mb_moments mb_moments_of(const double *values, size_t n);

/* Finds the value furthest from the median, if it stands apart from the rest: by a modified
 * z-score above 10, and by more than a tenth of the median. Needs five values or more. */
bool mb_find_outlier(const double *values, size_t n, size_t *index);

void mb_sort_reals(double *values, size_t n);

/* Sorts the values. NaN if there are none. */
double mb_median_of(double *values, size_t n);

typedef struct {
    double p;                     /* two-sided */
    double ratio_low, ratio_high; /* NaN if the baseline's mean cannot be told from zero */
} mb_welch;

/* Welch's test, and Fieller's 95% interval for the ratio of the means, which holds 1 exactly
 * when p is above 0.05. All NaN unless both sides have two values or more. */
mb_welch mb_welch_test(mb_moments target, mb_moments baseline);

/* Holm's adjustment, in place. A NaN stays, and does not count as a test. */
void mb_holm_adjust(double *p, size_t n);
