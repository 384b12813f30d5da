/* Compares runs with each other, or the values of one dimension within a run, point by point. */
#pragma once

#include "analysis/results.h"

typedef struct {
    const char *by;                   /* a dimension, whose first value is the baseline; or NULL */
    const mb_value *metrics;          /* names, or NULL */
    const mb_value *higher_is_better; /* names, or NULL */
    double threshold;                 /* a ratio; 0 for none */
} mb_run_comparison;

/* The first run is the target. The result is the document that `compare --json` prints. */
mb_value *mb_compare_runs(const mb_results *results, const mb_run_comparison *how,
                          const mb_warnings *warnings, GError **error);

/* "size=10 backend=cuda", from one of that document's points. */
char *mb_point_label(const mb_value *point);

/* The "target" or "baseline" of one of its entries: a run's folder, or "mg_version=v2". */
char *mb_side_label(const char *by, const mb_value *entry, const char *which);
