/* Names the measurements that deserve a second look. */
#pragma once

#include "run/narrator.h"

typedef struct {
    mb_narrator *narrator;
    /* Names a task, or all the repetitions that it is one of. */
    char *(*label)(const void *plan, size_t task, bool whole_group);
    const void *plan;
    size_t n_findings;
} mb_noise_report;

void mb_noise_inspect_cpus(mb_noise_report *noise, size_t task, float foreign_cpu);

/* `values` has one for each of the `tasks` (of size_t), or is NULL. */
void mb_noise_inspect_values(mb_noise_report *noise, const GArray *tasks, const double *values,
                             const char *metric, bool is_wall_time);

void mb_noise_conclude(const mb_noise_report *noise);
