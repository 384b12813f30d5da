#include "util/stats.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

/* Neumaier's compensated sum. With long double it gives the last digit that exact arithmetic
 * would, and does not overflow on squares. */
typedef struct {
    long double sum, lost;
} accumulator;

static void accumulate(accumulator *total, long double term)
{
    long double sum = total->sum + term;

    total->lost +=
        fabsl(total->sum) >= fabsl(term) ? total->sum - sum + term : term - sum + total->sum;
    total->sum = sum;
}

mb_moments mb_moments_of(const double *values, size_t n)
{
    accumulator total = {0}, squares = {0};
    long double drift = 0;

    if (n == 0)
        return (mb_moments){.mean = NAN, .std = NAN};
    for (size_t i = 0; i < n; i++)
        accumulate(&total, values[i]);

    /* Deviations from a double are exact, and `drift` corrects for its rounding. */
    double mean = (double)((total.sum + total.lost) / n);
    for (size_t i = 0; i < n; i++) {
        long double deviation = (long double)values[i] - mean;
        accumulate(&squares, deviation * deviation);
        drift += deviation;
    }

    long double spread = fmaxl(0, squares.sum + squares.lost - drift * drift / n);
    return (mb_moments){n, mean, n < 2 ? NAN : (double)sqrtl(spread / (n - 1))};
}

static int compare_reals(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double sort_for_median(double *values, size_t n)
{
    qsort(values, n, sizeof *values, compare_reals);
    return (values[(n - 1) / 2] + values[n / 2]) / 2;
}

bool mb_find_outlier(const double *values, size_t n, size_t *index)
{
    if (n < 5)
        return false;

    g_autofree double *scratch = g_new(double, n);
    for (size_t i = 0; i < n; i++)
        scratch[i] = values[i];

    double median = sort_for_median(scratch, n);
    *index = 0;
    for (size_t i = 0; i < n; i++) {
        scratch[i] = fabs(values[i] - median);
        if (scratch[i] > scratch[*index])
            *index = i;
    }

    double furthest = scratch[*index];
    return 0.6745 * furthest > 10 * sort_for_median(scratch, n) && furthest > 0.1 * fabs(median);
}
