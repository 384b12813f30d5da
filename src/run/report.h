/* The wording that the closing reports of all test formats share. */
#pragma once

#include "util/value.h"

#define MB_MAX_REPORTED_ROWS 40
#define MB_MAX_REPORTED_FAILURES 3

/* "1.5 ± 0.2", one value alone, or "-" if `values` is NULL or there are none. */
mb_value *mb_report_average(const double *values, size_t n);

/* "exit code 7", or "exit code -4, timeout". */
char *mb_report_exit_code(int exit_code);
