/* The report on a table of engine results: cactus and scatter plots, and then the tables. */
#pragma once

#include "analysis/engine_table.h"
#include "util/value.h"

/* All but mb_page_end. `comparisons` lists a document of mb_compare_tables on this table alone
 * for each metric to draw. */
void mb_write_engine_report(FILE *page, const mb_engine_table *table, const mb_value *comparisons);
