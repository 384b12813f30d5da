/* From what users type to the runs that they mean. */
#pragma once

#include "util/error.h"

/* The run folders that an operand stands for, oldest first, and at least one: itself, the run of
 * a try's folder or file, or all runs of the test that it names by its file, its name or its
 * folder of results. */
GPtrArray *mb_find_runs(const char *operand, const mb_warnings *warnings, GError **error);
