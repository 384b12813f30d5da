/* What makes a measurement deserve a second look, in words. Each gives NULL if nothing does. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* `foreign_cpu` is the share of its CPUs that a repetition lost to other processes. */
char *mb_noise_in_cpus(double foreign_cpu);

/* Of one point's values. `*outlier` is the one to blame, or `n` if their spread is. */
char *mb_noise_in_values(const double *values, size_t n, const char *metric, bool is_wall_time,
                         size_t *outlier);
