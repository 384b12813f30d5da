/* The document of mb_compare_tables as tables for people. */
#pragma once

#include "util/table.h"
#include "util/value.h"

/* Each has no rows if there is nothing to show. */
mb_table *mb_averages_table(const mb_value *comparison);
mb_table *mb_failures_table(const mb_value *comparison);
mb_table *mb_pairs_table(const mb_value *comparison);
