/* Makes a table of a tasks file, with a column for each key that an engine printed. */
#pragma once

#include "analysis/engine_table.h"

typedef struct {
    guint n_parameters;           /* 0 if not given */
    bool tick;                    /* a first column that says whether every engine has run */
    const char *const *keys;      /* NULL for all */
    const char *stats_line_break; /* unless NULL, Z3's statistics get a column */
    const char *stats_folder;     /* unless NULL, they get a file each */
} mb_tabulation;

/* Fills an empty table from `row` and the rest of the table's reader. */
bool mb_tabulate(mb_engine_table *table, const mb_tasks_row *row, const mb_tabulation *how,
                 const mb_warnings *warnings, GError **error);
