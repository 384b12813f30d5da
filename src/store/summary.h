/* Aggregates the successful repetitions of each version and point, and writes summary.csv. */
#pragma once

#include "store/ledger.h"

/* The repetitions of a cell that have a row and got the same arguments. */
typedef struct {
    size_t task; /* any one of them */
    const mb_value *args;
    const GArray *successes; /* their tasks, as size_t */
} mb_group;

typedef void mb_group_visitor(void *context, const mb_group *group);

void mb_each_group(const mb_ledger *ledger, mb_group_visitor *visit, void *context);

/* A metric is an index into the test's stats, or one past them for the wall time. */
size_t mb_n_metrics(const mb_sweep *sweep);
const char *mb_metric_name(const mb_sweep *sweep, size_t metric);

/* One per success; NULL if there is none, or any is not a number. */
double *mb_group_values(const mb_ledger *ledger, const mb_group *group, size_t metric);

/* Values that cannot be averaged are reported to `warnings`, unless it is NULL. */
bool mb_summary_write(const mb_ledger *ledger, const mb_run_folder *folder,
                      const mb_warnings *warnings, GError **error);
