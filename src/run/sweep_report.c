/* What a sweep shows before it runs, and after. */
#include "run/sweep_work.h"

#include "run/report.h"
#include "store/audit.h"
#include "store/summary.h"
#include "store/sweep_paths.h"

#define MAX_PREVIEWED_POINTS 200000

static mb_value *preview_point(const mb_sweep_work *work, size_t task, const mb_needs *needs,
                               const mb_value *layouts)
{
    mb_task_name name = mb_name_task(work->sweep, task);
    mb_value *point = mb_map();
    mb_demand demand;

    mb_set(point, "invocation_id", mb_string(name.invocation.text));
    mb_set(point, "mg_version", mb_string(name.version));

    const mb_value *args = mb_set(point, "args", mb_backlog_args(work->backlog, task));
    mb_sweep_demand(work->sweep, args, &demand, NULL);

    const mb_value *layout = mb_item(layouts, mb_needs_find(needs, &demand.request));
    mb_set(point, "command", mb_string_take(mb_command_text(work->base.program, args)));
    mb_set(point, "slots", layout ? mb_value_ref(mb_get(layout, "slots")) : mb_list());
    return point;
}

void mb_sweep_preview(const mb_work *base, const mb_needs *needs, const mb_value *layouts,
                      mb_value *document)
{
    const mb_sweep_work *work = (const mb_sweep_work *)base;
    const mb_sweep *sweep = work->sweep;

    mb_set(document, "script", mb_string(base->program));
    mb_set(document, "inputs", mb_value_ref(sweep->test->inputs));
    mb_set(document, "proc_cards", mb_value_ref(sweep->test->proc_cards));
    mb_set(document, "outputs", mb_value_ref(sweep->test->outputs));
    mb_set(document, "stats", mb_value_ref(sweep->test->stats));
    mb_set(document, "artifacts", mb_value_ref(sweep->test->artifacts));
    mb_set(document, "repeat", mb_int(sweep->test->repeat));

    mb_value *points = mb_set(document, "points", mb_list());
    gint64 n_commands = 0;
    for (size_t cell = 0; cell < sweep->n_cells; cell++) {
        size_t task = cell;
        while (task < sweep->n_tasks && !mb_backlog_has(work->backlog, task))
            task += sweep->n_cells;
        if (task < sweep->n_tasks && ++n_commands <= MAX_PREVIEWED_POINTS)
            mb_append(points, preview_point(work, task, needs, layouts));
    }
    mb_set(document, "n_commands", mb_int(n_commands));
}

typedef struct {
    const mb_sweep_work *work;
    mb_value *rows;
    gint64 n_rows;
} tabulation;

static void add_row(void *context, const mb_group *group)
{
    tabulation *table = context;
    const mb_sweep *sweep = table->work->sweep;

    if (++table->n_rows > MB_MAX_REPORTED_ROWS)
        return;

    mb_value *row = mb_append(table->rows, mb_list());
    if (sweep->n_versions > 1)
        mb_append(row, mb_string(mb_name_task(sweep, group->task).version));
    for (size_t i = 0; i < mb_length(group->args); i++) {
        if (mb_grid_varies(sweep->grid, i))
            mb_append(row, mb_value_ref(mb_item(group->args, i)));
    }
    for (size_t metric = 0; metric < mb_n_metrics(sweep); metric++) {
        g_autofree double *values = mb_group_values(table->work->ledger, group, metric);
        mb_append(row, mb_report_average(values, group->successes->len));
    }
    mb_append(row,
              mb_string_take(g_strdup_printf("%u/%u", group->successes->len, sweep->test->repeat)));
}

static mb_value *describe_failure(const mb_sweep_work *work, size_t task, mb_entry entry)
{
    mb_task_name name = mb_name_task(work->sweep, task);
    g_autoptr(mb_value) args = mb_ledger_args(work->ledger, task);
    g_autofree char *label = mb_task_label(&name);
    g_autofree char *command = mb_command_text(mb_text(work->sweep->test->script), args);
    g_autoptr(mb_try) try = mb_try_load(work->base.folder, entry.try_after - 1);
    mb_value *failure = mb_map();

    g_autofree char *ending = mb_report_exit_code(entry.exit_code);
    mb_set(failure, "line", mb_string_take(g_strdup_printf("%s (%s): %s", label, command, ending)));
    if (try->logs_dir && entry.exit_code != MB_EXIT_BLOCKED) {
        g_autofree char *logs = mb_repetition_dir(try->logs_dir, &name);
        mb_set(failure, "stderr_path", mb_string_take(g_build_filename(logs, MB_STDERR_LOG, NULL)));
    }
    return failure;
}

/* A point's other repetitions have nearly always failed the same way. NULL if none has. */
static mb_value *first_failure(const mb_sweep_work *work, size_t cell)
{
    for (size_t task = cell; task < work->sweep->n_tasks; task += work->sweep->n_cells) {
        mb_entry entry = mb_ledger_entry(work->ledger, task);
        if (entry.exit_code != 0 && entry.exit_code != MB_EXIT_UNFINISHED)
            return describe_failure(work, task, entry);
    }
    return NULL;
}

mb_value *mb_sweep_report(const mb_work *base)
{
    const mb_sweep_work *work = (const mb_sweep_work *)base;
    const mb_sweep *sweep = work->sweep;
    mb_value *report = mb_map(), *columns = mb_set(report, "columns", mb_list());
    tabulation table = {.work = work, .rows = mb_set(report, "rows", mb_list())};

    if (sweep->n_versions > 1)
        mb_append(columns, mb_string("mg_version"));
    for (size_t i = 0; i < mb_length(sweep->test->args); i++) {
        if (mb_grid_varies(sweep->grid, i))
            mb_append(columns, mb_value_ref(mb_key(sweep->test->args, i)));
    }
    for (size_t metric = 0; metric < mb_n_metrics(sweep); metric++)
        mb_append(columns, mb_string(mb_metric_name(sweep, metric)));
    mb_append(columns, mb_string("ok"));
    mb_each_group(work->ledger, add_row, &table);
    mb_set(report, "n_rows", mb_int(table.n_rows));

    mb_value *failures = mb_set(report, "failures", mb_list());
    for (size_t cell = 0; cell < sweep->n_cells && mb_length(failures) < MB_MAX_REPORTED_FAILURES;
         cell++)
        mb_append(failures, first_failure(work, cell));
    return report;
}
