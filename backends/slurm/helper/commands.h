/* The helper's commands. Each takes the request and returns the answer, or NULL with `error` set.
 * The process ends after one, so what libslurm allocates is never freed. */
#pragma once

/* From 26.05, this keeps the calls that take a plain job id. */
#define SLURM_BACKWARD_COMPAT
#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>

#include "util/value.h"

mb_value *mb_helper_check(const mb_value *request, GError **error);
mb_value *mb_helper_submit(const mb_value *request, GError **error);
mb_value *mb_helper_cancel(const mb_value *request, GError **error);
mb_value *mb_helper_job(const mb_value *request, GError **error);
mb_value *mb_helper_allocation(const mb_value *request, GError **error);
mb_value *mb_helper_cluster(const mb_value *request, GError **error);

/* Describes the failure of a libslurm call that returned `result`, and returns NULL. */
mb_value *mb_helper_fail(GError **error, int result, const char *action);

/* Some calls return the reason, and some return -1 and leave it in errno. */
int mb_helper_reason(int result);
