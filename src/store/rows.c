#include "store/rows.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "store/journal.h"
#include "store/sweep_paths.h"
#include "util/files.h"
#include "util/yaml_read.h"

enum { VERSION, INVOCATION, REPETITION, TIMESTAMP, EXIT_CODE, WALL_TIME, N_BUILT_IN };
enum { STATUS = REPETITION + 1, WALL_S, FOREIGN_CPU, N_MEASURED };

struct mb_rows {
    const mb_sweep *sweep;
    const mb_warnings *warnings;
    char *results_path, *measurements_path;
    mb_csv_reader *results, *measurements;
    int *columns; /* the built-in ones, the args, then the stats; NULL before the first row */
    int measured[N_MEASURED];
    bool knows_measured, is_joined;
    mb_row row;
};

mb_rows *mb_rows_open(const mb_sweep *sweep, const char *try_dir, const mb_warnings *warnings)
{
    mb_rows *rows = g_new(mb_rows, 1);

    *rows = (mb_rows){.sweep = sweep,
                      .warnings = warnings,
                      .results_path = g_build_filename(try_dir, MB_RESULTS_CSV, NULL),
                      .measurements_path = g_build_filename(try_dir, MB_MEASUREMENTS_CSV, NULL)};
    return rows;
}

void mb_rows_close(mb_rows *rows)
{
    if (!rows)
        return;
    mb_csv_close(rows->results);
    mb_csv_close(rows->measurements);
    g_free(rows->results_path);
    g_free(rows->measurements_path);
    g_free(rows->columns);
    g_free(rows);
}

static bool find_columns(mb_rows *rows, GError **error)
{
    static const char *const built_in[] = {"mg_version", "invocation_id", "repetition",
                                           "timestamp",  "exit_code",     "wall_time"};
    const mb_sweep_test *test = rows->sweep->test;
    size_t first_stat = N_BUILT_IN + mb_length(test->args);
    g_autofree int *columns = g_new0(int, first_stat + mb_length(test->stats));

    for (size_t i = 0; i < first_stat + mb_length(test->stats); i++) {
        const char *name = i < N_BUILT_IN   ? built_in[i]
                           : i < first_stat ? mb_text(mb_key(test->args, i - N_BUILT_IN))
                                            : mb_text(mb_item(test->stats, i - first_stat));
        columns[i] = mb_csv_column(rows->results, name);
        if (columns[i] < 0 && i < N_BUILT_IN)
            return mb_fail(error, MB_ERROR_INVALID,
                           "%s:1: there is no column '%s'; restore the file, with commas between "
                           "its cells",
                           mb_path_for_display(rows->results_path), name);
    }
    rows->columns = g_steal_pointer(&columns);
    return true;
}

static const char *cell(const mb_rows *rows, size_t column)
{
    return mb_csv_cell(rows->results, rows->columns[column]);
}

static bool find_task(const mb_rows *rows, const mb_csv_reader *reader, const int *columns,
                      size_t *task)
{
    return mb_find_task(rows->sweep, mb_csv_cell(reader, columns[VERSION]),
                        mb_csv_cell(reader, columns[INVOCATION]),
                        mb_csv_cell(reader, columns[REPETITION]), task);
}

/* The two files have their rows in the same order. */
static void join_measurement(mb_rows *rows)
{
    static const char *const names[] = {"mg_version", "invocation_id", "repetition",
                                        "status",     "wall_s",        "foreign_cpu"};
    mb_csv_reader *reader = rows->measurements;
    double number;
    size_t task;

    rows->is_joined = false;
    while (reader && mb_csv_next(reader)) {
        for (size_t i = 0; !rows->knows_measured && i < N_MEASURED; i++)
            rows->measured[i] = mb_csv_column(reader, names[i]);
        rows->knows_measured = true;
        if (!find_task(rows, reader, rows->measured, &task) || task != rows->row.task)
            continue;
        rows->is_joined = true;
        rows->row.status = mb_csv_cell(reader, rows->measured[STATUS]);
        if (mb_parse_real(mb_csv_cell(reader, rows->measured[WALL_S]), &number))
            rows->row.wall_s = number;
        if (mb_parse_real(mb_csv_cell(reader, rows->measured[FOREIGN_CPU]), &number))
            rows->row.foreign_cpu = number;
        return;
    }
}

static bool parse_row(mb_rows *rows)
{
    mb_row *row = &rows->row;
    char *end;

    *row = (mb_row){.timestamp = cell(rows, TIMESTAMP),
                    .wall_time = cell(rows, WALL_TIME),
                    .exit_code = (int)strtol(cell(rows, EXIT_CODE), &end, 10),
                    .foreign_cpu = -1,
                    .status = ""};
    return mb_csv_row_fits(rows->results) && *cell(rows, EXIT_CODE) && !*end &&
           find_task(rows, rows->results, rows->columns, &row->task) &&
           mb_parse_real(row->wall_time, &row->wall_s);
}

bool mb_rows_next(mb_rows *rows, const mb_row **row, GError **error)
{
    *row = NULL;
    if (!rows->results) {
        if (!g_file_test(rows->results_path, G_FILE_TEST_EXISTS))
            return true;
        rows->results = mb_csv_open(rows->results_path, error);
        rows->measurements = mb_csv_open(rows->measurements_path, NULL);
    }
    while (rows->results && mb_csv_next(rows->results)) {
        if (!rows->columns && !find_columns(rows, error))
            return false;
        if (parse_row(rows)) {
            join_measurement(rows);
            *row = &rows->row;
            break;
        }
        mb_warn(rows->warnings,
                "%s:%u: this row is damaged, or not of this test, and does not count",
                mb_path_for_display(rows->results_path), mb_csv_line(rows->results));
    }
    return rows->results != NULL;
}

const mb_csv_reader *mb_rows_results(const mb_rows *rows)
{
    return rows->results;
}

const mb_csv_reader *mb_rows_measurement(const mb_rows *rows)
{
    return rows->is_joined ? rows->measurements : NULL;
}

mb_value *mb_rows_other_args(const mb_rows *rows)
{
    const mb_sweep *sweep = rows->sweep;
    size_t point = rows->row.task % sweep->n_points;
    mb_value *args = NULL;

    for (size_t i = 0; i < mb_length(sweep->test->args); i++) {
        const char *text = cell(rows, N_BUILT_IN + i);
        if (rows->columns[N_BUILT_IN + i] < 0 ||
            strcmp(text, mb_cell_text(mb_grid_value(sweep->grid, point, i))) == 0)
            continue;

        g_autoptr(mb_value) typed = mb_yaml_plain_scalar(text);
        if (!args)
            args = mb_sweep_args(sweep, point);
        mb_set(args, mb_text(mb_key(args, i)),
               strcmp(mb_word(typed), text) == 0 ? mb_value_ref(typed) : mb_string(text));
    }
    return args;
}

double mb_rows_stat(const mb_rows *rows, size_t stat)
{
    return mb_parse_metric(cell(rows, N_BUILT_IN + mb_length(rows->sweep->test->args) + stat));
}
