/* Results grouped into points, with the values of each metric: what comparisons and figures
 * are made from. */
#pragma once

#include "analysis/results.h"
#include "util/stats.h"

typedef struct {
    bool by_run;                      /* otherwise the runs of one host are pooled */
    bool coarse_times;                /* wall_time as results.csv rounds it, not wall_s */
    const mb_value *metrics;          /* names; by default the stats and the wall time */
    const mb_value *higher_is_better; /* names, besides those that the tests list */
} mb_sampling;

typedef struct {
    const char *name;
    guint column;
    bool higher_is_better;
} mb_metric;

/* Texts are interned, so equal ones have equal addresses. */
typedef struct {
    guint run, part; /* in which it was first seen */
    size_t rank;
    const char *step;    /* "" for a one-script test */
    const char *source;  /* the name of its run, or its host */
    const char **values; /* of each dimension */
    guint n_successful, n_failed;
    guint first; /* of its observations in `order` */
} mb_point;

typedef struct {
    guint point, run, repetition;
    gint32 exit_code;
    float foreign_cpu;   /* NaN if unknown */
    const char *failure; /* its status; NULL for a success */
} mb_observation;

typedef struct {
    const mb_results *results;
    GArray *dimensions; /* of guint: their columns */
    GArray *metrics;
    GPtrArray *points; /* in the order of their runs and tests */
    GArray *observations;
    GArray *values; /* of double: for each observation, one for each metric */
    guint *order;   /* the observations, point by point */
    GStringChunk *texts;
} mb_samples;

/* Skipped steps are left out. `results` must outlive the samples. */
mb_samples *mb_samples_collect(const mb_results *results, const mb_sampling *how,
                               const mb_warnings *warnings, GError **error);
void mb_samples_free(mb_samples *samples);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mb_samples, mb_samples_free)

const mb_column *mb_samples_dimension(const mb_samples *samples, guint dimension);
const mb_metric *mb_samples_metric(const mb_samples *samples, guint metric);

/* `index` counts to n_successful + n_failed. */
const mb_observation *mb_point_observation(const mb_samples *samples, const mb_point *point,
                                           guint index);

/* NaN if it failed or gave no number. */
double mb_observed_value(const mb_samples *samples, const mb_observation *observation,
                         guint metric);

/* Replaces the doubles in `values` by the point's numbers for the metric. */
mb_moments mb_point_values(const mb_samples *samples, const mb_point *point, guint metric,
                           GArray *values);
