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

void mb_sort_reals(double *values, size_t n)
{
    qsort(values, n, sizeof *values, compare_reals);
}

double mb_median_of(double *values, size_t n)
{
    if (n == 0)
        return NAN;
    mb_sort_reals(values, n);
    return (values[(n - 1) / 2] + values[n / 2]) / 2;
}

bool mb_find_outlier(const double *values, size_t n, size_t *index)
{
    if (n < 5)
        return false;

    g_autofree double *scratch = g_new(double, n);
    for (size_t i = 0; i < n; i++)
        scratch[i] = values[i];

    double median = mb_median_of(scratch, n);
    *index = 0;
    for (size_t i = 0; i < n; i++) {
        scratch[i] = fabs(values[i] - median);
        if (scratch[i] > scratch[*index])
            *index = i;
    }

    double furthest = scratch[*index];
    return 0.6745 * furthest > 10 * mb_median_of(scratch, n) && furthest > 0.1 * fabs(median);
}

/* The regularised incomplete beta function I_x(a, b), where y is 1 - x, by its continued
 * fraction. Lentz's method evaluates that front to back. */
static double incomplete_beta(double a, double b, double x, double y)
{
    if (x > (a + 1) / (a + b + 2))
        return 1 - incomplete_beta(b, a, y, x);

    double fraction = 1, c = 1, d = 0;
    for (int term = 1; term < 20000; term++) {
        double m = floor(term / 2.0);
        double numerator = term % 2 ? -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
                                    : m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m));
        d = 1 / (1 + numerator * d);
        c = 1 + numerator / c;
        fraction *= c * d;
        if (fabs(c * d - 1) < 1e-15)
            break;
    }
    return exp(lgamma(a + b) - lgamma(a) - lgamma(b) + a * log(x) + b * log(y)) / (a * fraction);
}

static double two_sided_tail(double t, double df)
{
    return incomplete_beta(df / 2, 0.5, 1 / (1 + t * t / df), 1 / (1 + df / (t * t)));
}

/* Newton's method, from the normal quantile. The tail is convex, so it never overshoots. */
static double critical_t(double df)
{
    double scale = exp(lgamma((df + 1) / 2) - lgamma(df / 2)) / sqrt(df * G_PI);
    double t = 1.959963, step = 1;

    for (int i = 0; i < 50 && step > 1e-9; i++) {
        step = (two_sided_tail(t, df) - 0.05) / (2 * scale * pow(1 + t * t / df, -(df + 1) / 2));
        t += step;
    }
    return t;
}

mb_welch mb_welch_test(mb_moments target, mb_moments baseline)
{
    if (target.n < 2 || baseline.n < 2)
        return (mb_welch){NAN, NAN, NAN};

    double ratio = baseline.mean != 0 ? target.mean / baseline.mean : NAN;
    double target_error = target.std / sqrt((double)target.n);
    double baseline_error = baseline.std / sqrt((double)baseline.n);
    double error = hypot(target_error, baseline_error);
    if (error == 0)
        return (mb_welch){target.mean == baseline.mean, ratio, ratio};

    double df = 1 / (pow(target_error / error, 4) / (double)(target.n - 1) +
                     pow(baseline_error / error, 4) / (double)(baseline.n - 1));
    double p = two_sided_tail((target.mean - baseline.mean) / error, df);
    double scale = critical_t(df) / baseline.mean;
    double above = pow(scale * target_error, 2), below = pow(scale * baseline_error, 2);
    if (!(below < 1))
        return (mb_welch){p, NAN, NAN};

    double reach = sqrt(above * (1 - below) + below * ratio * ratio);
    return (mb_welch){p, (ratio - reach) / (1 - below), (ratio + reach) / (1 - below)};
}

static int compare_targets(const void *a, const void *b)
{
    return compare_reals(*(double *const *)a, *(double *const *)b);
}

void mb_holm_adjust(double *p, size_t n)
{
    g_autoptr(GPtrArray) tests = g_ptr_array_new();
    double highest = 0;

    for (size_t i = 0; i < n; i++) {
        if (!isnan(p[i]))
            g_ptr_array_add(tests, &p[i]);
    }
    g_ptr_array_sort(tests, compare_targets);
    for (guint i = 0; i < tests->len; i++) {
        double *test = tests->pdata[i];
        highest = fmax(highest, fmin(1, *test * (tests->len - i)));
        *test = highest;
    }
}
