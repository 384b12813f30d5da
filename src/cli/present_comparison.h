/* Comparisons on stdout, for people. */
#pragma once

#include "util/value.h"

/* From mb_compare_runs and mb_compare_tables. */
void mb_present_run_comparison(const mb_value *comparison, bool as_markdown);
void mb_present_table_comparison(const mb_value *comparison, bool as_markdown);
