#include "util/noise.h"

#include <glib.h>
#include <math.h>

#include "util/number.h"
#include "util/stats.h"

#define TOLERATED_SHARE 0.1F
/* Starting a process varies by this much on any machine. */
#define START_JITTER_S 0.01

char *mb_noise_in_cpus(double foreign_cpu)
{
    return foreign_cpu > TOLERATED_SHARE
               ? g_strdup_printf("lost %ld%% of its CPUs to other processes (foreign_cpu)",
                                 lround(100 * foreign_cpu))
               : NULL;
}

char *mb_noise_in_values(const double *values, size_t n, const char *metric, bool is_wall_time,
                         size_t *outlier)
{
    double jitter = is_wall_time ? START_JITTER_S : 0;

    if (n < 3)
        return NULL;

    mb_moments moments = mb_moments_of(values, n);
    if (mb_find_outlier(values, n, outlier) && fabs(values[*outlier] - moments.mean) > jitter)
        return g_strdup_printf("is an outlier: %s is %s, and the mean %s", metric,
                               mb_format_rounded(values[*outlier]).text,
                               mb_format_rounded(moments.mean).text);
    *outlier = n;
    if (moments.std <= fmax(TOLERATED_SHARE * fabs(moments.mean), jitter))
        return NULL;
    return g_strdup_printf("has a wide spread: %s is %s ± %s", metric,
                           mb_format_rounded(moments.mean).text,
                           mb_format_rounded(moments.std).text);
}
