/* Reads a try's results.csv row by row, joined with measurements.csv where there is one. */
#pragma once

#include "plan/sweep.h"
#include "store/try.h"
#include "util/csv.h"

/* Valid until the next row is read. */
typedef struct {
    size_t task;
    int exit_code;
    const char *timestamp;
    const char *wall_time; /* as results.csv has it */
    double wall_s;         /* at the best precision there is */
    double foreign_cpu;    /* negative if unknown */
    const char *status;    /* "" without a measurement */
} mb_row;

typedef struct mb_rows mb_rows;

/* The files need not exist yet. Damaged rows are reported to `warnings` and passed over. */
mb_rows *mb_rows_open(const mb_sweep *sweep, const char *try_dir, const mb_warnings *warnings);
void mb_rows_close(mb_rows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mb_rows, mb_rows_close)

/* Sets `*row` to NULL at the end of what is written so far; a later call may find more. */
bool mb_rows_next(mb_rows *rows, const mb_row **row, GError **error);

/* For the current row's other cells. The first is NULL while there is no file, the second if the
 * row has no measurement. */
const mb_csv_reader *mb_rows_results(const mb_rows *rows);
const mb_csv_reader *mb_rows_measurement(const mb_rows *rows);

/* The current row's arguments, if they are not those that the plan has for its point; else NULL. */
mb_value *mb_rows_other_args(const mb_rows *rows);

/* Its value of one of the test's stats; NaN unless that is a finite number or a boolean. */
double mb_rows_stat(const mb_rows *rows, size_t stat);
