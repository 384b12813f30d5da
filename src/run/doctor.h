/* Checks that a machine, and its cluster if it has one, is fit to run benchmarks. */
#pragma once

#include "config/settings.h"

/* A list of {check, status, message, fix}. The status is ok, warning or problem, and only the
 * latter two have a fix. `workspace` may be NULL. */
mb_value *mb_doctor(const mb_workspace *workspace, const mb_settings *settings);

/* For the checks themselves. A NULL `fix` makes it ok. */
void mb_add_finding(mb_value *findings, const char *check, bool is_problem, const char *fix,
                    const char *format, ...) G_GNUC_PRINTF(5, 6);

/* Returns whether there is a cluster to run on. */
bool mb_doctor_slurm(mb_value *findings, const mb_settings *settings);
