#include "store/summary.h"

#include <math.h>

#include "store/sweep_paths.h"
#include "store/table_rows.h"
#include "util/csv.h"
#include "util/files.h"

/* Visits the group with the lowest variant from `*variant` on, and moves past it. */
static bool visit_next_group(const mb_ledger *ledger, size_t cell, guint32 *variant,
                             GArray *successes, mb_group_visitor *visit, void *context)
{
    const mb_sweep *sweep = mb_ledger_sweep(ledger);
    mb_group group = {.successes = successes};
    guint32 lowest = G_MAXUINT32;

    for (size_t task = cell; task < sweep->n_tasks; task += sweep->n_cells) {
        mb_entry entry = mb_ledger_entry(ledger, task);
        if (!entry.try_after || entry.variant < *variant || entry.variant > lowest)
            continue;
        if (entry.variant < lowest)
            g_array_set_size(successes, 0);
        lowest = entry.variant;
        group.task = task;
        if (entry.exit_code == 0)
            g_array_append_val(successes, task);
    }
    if (lowest == G_MAXUINT32)
        return false;

    g_autoptr(mb_value) args = mb_ledger_args(ledger, group.task);
    group.args = args;
    visit(context, &group);
    *variant = lowest + 1;
    return true;
}

void mb_each_group(const mb_ledger *ledger, mb_group_visitor *visit, void *context)
{
    g_autoptr(GArray) successes = g_array_new(FALSE, FALSE, sizeof(size_t));

    for (size_t cell = 0; cell < mb_ledger_sweep(ledger)->n_cells; cell++) {
        guint32 variant = 0;
        while (mb_ledger_timestamp(ledger, cell) &&
               visit_next_group(ledger, cell, &variant, successes, visit, context))
            continue;
    }
}

size_t mb_n_metrics(const mb_sweep *sweep)
{
    return mb_length(sweep->test->stats) + 1;
}

const char *mb_metric_name(const mb_sweep *sweep, size_t metric)
{
    return metric + 1 < mb_n_metrics(sweep) ? mb_text(mb_item(sweep->test->stats, metric))
                                            : "wall_time";
}

double *mb_group_values(const mb_ledger *ledger, const mb_group *group, size_t metric)
{
    g_autofree double *values = g_new(double, group->successes->len);

    for (guint i = 0; i < group->successes->len; i++) {
        values[i] = mb_ledger_values(ledger, g_array_index(group->successes, size_t, i))[metric];
        if (isnan(values[i]))
            return NULL;
    }
    return g_steal_pointer(&values);
}

typedef struct {
    const mb_ledger *ledger;
    const mb_warnings *warnings;
    GString *row;
    FILE *stream;
} writing;

static void warn_of_blank(const writing *out, mb_task_name name, const char *metric)
{
    name.repetition.text[0] = '\0';

    g_autofree char *label = mb_task_label(&name);
    mb_warn(out->warnings,
            "cannot aggregate stats column '%s' for %s: a successful repetition has a value that "
            "is blank or not a finite number",
            metric, label);
}

static void write_group(void *context, const mb_group *group)
{
    const writing *out = context;
    const mb_sweep *sweep = mb_ledger_sweep(out->ledger);
    mb_task_name name = mb_name_task(sweep, group->task);

    mb_csv_add(out->row, mb_ledger_timestamp(out->ledger, group->task % sweep->n_cells));
    mb_csv_add(out->row, name.version);
    for (size_t i = 0; i < mb_length(group->args); i++)
        mb_csv_add(out->row, mb_word(mb_item(group->args, i)));
    for (size_t metric = 0; metric < mb_n_metrics(sweep); metric++) {
        g_autofree double *values = mb_group_values(out->ledger, group, metric);
        mb_csv_add_moments(out->row, values, group->successes->len);
        if (!values && group->successes->len > 0)
            warn_of_blank(out, name, mb_metric_name(sweep, metric));
    }
    mb_csv_add(out->row, mb_format_padded(group->successes->len, 1).text);
    mb_csv_add(out->row, name.invocation.text);
    mb_csv_write_row(out->row, out->stream);
}

bool mb_summary_write(const mb_ledger *ledger, const mb_run_folder *folder,
                      const mb_warnings *warnings, GError **error)
{
    const mb_sweep *sweep = mb_ledger_sweep(ledger);
    g_autofree char *path = g_build_filename(folder->dir, MB_SUMMARY_CSV, NULL);
    g_autoptr(mb_draft) draft = mb_draft_open(path, error);
    g_autoptr(GString) row = g_string_new("timestamp,mg_version,");

    if (!draft)
        return false;
    for (size_t i = 0; i < mb_length(sweep->test->args); i++)
        mb_csv_add(row, mb_text(mb_key(sweep->test->args, i)));
    for (size_t metric = 0; metric < mb_n_metrics(sweep); metric++)
        mb_csv_add_moment_names(row, mb_metric_name(sweep, metric));
    g_string_append(row, "n_successful,invocation_id,");

    writing out = {ledger, warnings, row, draft->stream};
    mb_csv_write_row(row, draft->stream);
    mb_each_group(ledger, write_group, &out);
    return mb_draft_commit(draft, error);
}
