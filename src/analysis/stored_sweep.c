#include "analysis/stored_sweep.h"

#include <string.h>

#include "store/journal.h"
#include "store/rows.h"
#include "store/sweep_paths.h"
#include "util/text.h"

#define VISITED G_MAXUINT32

static const mb_field result_fields[] = {MB_FIELD_TIMESTAMP, MB_FIELD_INVOCATION,
                                         MB_FIELD_REPETITION, MB_FIELD_EXIT_CODE,
                                         MB_FIELD_WALL_TIME};

bool mb_stored_sweep_take(mb_stored_run *run, mb_test_file *file, GError **error)
{
    run->sweep = mb_sweep_take(file, NULL, error);
    if (!run->sweep)
        return false;

    const mb_sweep_test *test = run->sweep->test;
    mb_part part = {.keys = run->test, .columns = mb_texts_new(), .stats = test->stats};
    g_ptr_array_add(part.columns, g_strdup(MB_VERSION_KEY));
    for (size_t i = 0; i < mb_length(test->args); i++)
        g_ptr_array_add(part.columns, g_strdup(mb_text(mb_key(test->args, i))));
    part.n_dimensions = part.columns->len;
    for (size_t i = 0; i < mb_length(test->outputs); i++)
        g_ptr_array_add(part.columns, g_strdup(mb_text(mb_item(test->outputs, i))));
    g_array_append_val(run->parts, part);
    run->axes = test->args;
    return true;
}

typedef struct {
    const mb_stored_run *run;
    const mb_part *part;
    mb_repetition_visitor *visit;
    void *context;
    guint32 *latest; /* per task: the index of the last try that has a row for it, or VISITED */
    int fields[MB_N_FIELDS], *columns;
    const char **cells;
} walk;

static bool find_latest_tries(walk *state, GError **error)
{
    for (guint32 i = 1; i < mb_length(state->run->records); i++) {
        const char *dir = mb_get_text(mb_item(state->run->records, i), "dir");
        g_autoptr(mb_rows) rows = mb_rows_open(state->run->sweep, dir, NULL);
        const mb_row *row = NULL;
        do {
            if (!mb_rows_next(rows, &row, error))
                return false;
            if (row)
                state->latest[row->task] = i;
        } while (row);
    }
    return true;
}

static void find_columns(walk *state, const mb_rows *rows)
{
    const mb_csv_reader *results = mb_rows_results(rows), *measurement = mb_rows_measurement(rows);

    for (guint i = 0; i < state->part->columns->len; i++)
        state->columns[i] = mb_csv_column(results, state->part->columns->pdata[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(result_fields); i++)
        state->fields[result_fields[i]] = mb_csv_column(results, mb_field_name(result_fields[i]));
    for (mb_field field = MB_FIELD_STATUS; measurement && field <= MB_FIELD_FOREIGN_CPU; field++)
        state->fields[field] = mb_csv_column(measurement, mb_field_name(field));
}

/* For the rows of the Python MadBench, which have no measurement. */
static mb_status status_for(int exit_code)
{
    return exit_code == 0                    ? MB_FINISHED
           : exit_code == MB_EXIT_UNFINISHED ? MB_INTERRUPTED
           : exit_code == MB_EXIT_BLOCKED    ? MB_BLOCKED
                                             : MB_ERRORED;
}

static void visit_row(walk *state, const mb_rows *rows, const mb_row *row, const mb_value *record)
{
    const mb_csv_reader *results = mb_rows_results(rows), *measurement = mb_rows_measurement(rows);
    mb_repetition repetition = {.rank = row->task % state->run->sweep->n_cells,
                                .has_row = true,
                                .record = record,
                                .cells = state->cells};

    for (guint i = 0; i < state->part->columns->len; i++)
        state->cells[i] = mb_csv_cell(results, state->columns[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(result_fields); i++)
        repetition.fields[result_fields[i]] = mb_csv_cell(results, state->fields[result_fields[i]]);
    for (mb_field field = MB_FIELD_STATUS; measurement && field <= MB_FIELD_FOREIGN_CPU; field++)
        repetition.fields[field] = mb_csv_cell(measurement, state->fields[field]);
    if (!measurement ||
        (row->exit_code == 0) != (strcmp(row->status, mb_status_name(MB_FINISHED)) == 0))
        repetition.fields[MB_FIELD_STATUS] = mb_status_name(status_for(row->exit_code));
    state->visit(state->context, &repetition);
}

static bool walk_try(walk *state, guint32 index, const mb_warnings *warnings, GError **error)
{
    const mb_value *record = mb_item(state->run->records, index);
    g_autoptr(mb_rows) rows = mb_rows_open(state->run->sweep, mb_get_text(record, "dir"), warnings);
    const mb_row *row;

    for (bool is_first = true; mb_rows_next(rows, &row, error); is_first = false) {
        if (!row && mb_rows_results(rows))
            mb_csv_warn_if_torn(mb_rows_results(rows), warnings);
        if (!row)
            return true;
        if (is_first)
            find_columns(state, rows);
        if (state->latest[row->task] == index) {
            state->latest[row->task] = VISITED;
            visit_row(state, rows, row, record);
        }
    }
    return false;
}

static void visit_absent(walk *state, size_t task)
{
    const mb_sweep *sweep = state->run->sweep;
    const mb_value *records = state->run->records;
    mb_task_name name = mb_name_task(sweep, task);
    mb_repetition repetition = {
        .rank = task % sweep->n_cells,
        .record = mb_item(records, mb_length(records) - 1),
        .fields = {[MB_FIELD_REPETITION] = name.repetition.text, [MB_FIELD_STATUS] = "not run"},
        .cells = state->cells};

    state->cells[0] = name.version;
    for (guint i = 1; i < state->part->columns->len; i++)
        state->cells[i] =
            i < state->part->n_dimensions
                ? mb_cell_text(mb_grid_value(sweep->grid, task % sweep->n_points, i - 1))
                : NULL;
    state->visit(state->context, &repetition);
}

bool mb_stored_sweep_each(const mb_stored_run *run, mb_repetition_visitor *visit, void *context,
                          const mb_warnings *warnings, GError **error)
{
    const mb_part *part = &g_array_index(run->parts, mb_part, 0);
    g_autofree guint32 *latest = g_new0(guint32, run->sweep->n_tasks);
    g_autofree int *columns = g_new0(int, part->columns->len);
    g_autofree const char **cells = g_new0(const char *, part->columns->len);
    walk state = {run, part, visit, context, latest, .columns = columns, .cells = cells};

    if (!find_latest_tries(&state, error))
        return false;
    for (guint32 i = 0; i < mb_length(run->records); i++) {
        if (!walk_try(&state, i, warnings, error))
            return false;
    }
    for (size_t task = 0; task < run->sweep->n_tasks; task++) {
        if (latest[task] != VISITED && mb_sweep_includes(run->sweep, task))
            visit_absent(&state, task);
    }
    return true;
}
