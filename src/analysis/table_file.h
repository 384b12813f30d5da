/* Reads a table of engine results from a file. */
#pragma once

#include "analysis/engine_table.h"

/* The file is a CSV table, of any release of pycobench, or else a tasks file. */
mb_engine_table *mb_engine_table_load(const char *path, const mb_warnings *warnings,
                                      GError **error);
