/* The statistics behind summaries and noise reports. All values must be finite. */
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
