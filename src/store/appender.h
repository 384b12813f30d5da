/* The two files of a try that only grow: measurements.csv, and the record that all else is
 * derived from. Whatever the format, a measurement is written first and its record line last. */
#pragma once

#include "madbench/task.h"
#include "store/try.h"

/* An outcome, and where it came about. The strings may be NULL. */
typedef struct {
    mb_outcome outcome;
    const char *node, *cpus, *gpus, *slurm_step;
} mb_measurement;

const char *mb_status_name(mb_status status);

/* The text of a value in a table: as the script got or gave it, but blank for null. */
const char *mb_cell_text(const mb_value *value);

/* The same, with NaN and Infinity in the spelling that Python and pandas read back. */
const char *mb_output_text(const mb_value *value);

typedef struct mb_appender mb_appender;

/* `key_columns` are the first of measurements.csv. `record_header` may be empty; if it is NULL,
 * `record_name` is the absolute path of a file that exists, and is appended to. */
mb_appender *mb_appender_create(const mb_try *try, const char *key_columns, const char *record_name,
                                const char *record_header, GError **error);

/* `measurement` is NULL if there is only a line to record. What cannot be written whole is taken
 * back. */
bool mb_appender_add(mb_appender *appender, const char *const *key,
                     const mb_measurement *measurement, const char *line, GError **error);

/* Closing is where NFS reports a failed write. */
bool mb_appender_close(mb_appender *appender, GError **error);
void mb_appender_free(mb_appender *appender);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mb_appender, mb_appender_free)

/* Cuts a try's CSV file to its header and at most `*n_rows` whole rows, and says how many. */
bool mb_trim_rows(const mb_try *try, const char *name, size_t *n_rows, GError **error);
