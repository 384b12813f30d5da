/* Asks the Slurm controller, through the helper program that alone links libslurm.
 * A controller that does not answer gives MB_ERROR_UNREACHABLE, within half a minute. */
#pragma once

#include "util/value.h"

/* The commands, their requests and their answers are listed in helper/main.c. */
mb_value *mb_slurm_ask(const char *command, const mb_value *request, GError **error);

/* The same for the commands whose request is one job. */
mb_value *mb_slurm_ask_about(const char *command, gint64 job_id, GError **error);

/* Ours, less what an enclosing job or step has put there and would misdirect a new one. */
char **mb_slurm_clean_environment(void);

/* The job that SLURM_JOB_ID names, or 0. */
gint64 mb_slurm_own_job(void);
