/* results_STEP.csv, summary_STEP.csv and step_timings.csv. */
#include "store/pipeline_results.h"

#include "store/table_rows.h"
#include "util/csv.h"
#include "util/files.h"

/* Each is both a column and a key of the report's executions. */
static const char *const outcome_columns[] = {
    "status", "exit_code", "cache", "execution_time", "materialization_time", "total_time"};

typedef struct {
    const mb_result_set *set;
    const mb_pipeline *pipeline;
    GString *row;
    mb_draft *timings;
    void (*show)(void *context, const mb_value *execution);
    void *context;
} writing;

const char *mb_dimension_text(const mb_pipeline *pipeline, size_t point, size_t column)
{
    const mb_value *value = mb_grid_value(pipeline->grid, point, column);
    bool is_loaded =
        mb_get(pipeline->test->sources, mb_text(mb_key(pipeline->test->matrix, column)));

    return mb_cell_text(is_loaded ? mb_get(value, "id") : value);
}

static bool holds(const mb_result_set *set, mb_step_entry entry)
{
    return set->only_try ? entry.try_after == set->only_try->number + 1 : entry.try_after > 0;
}

static mb_draft *open_table(const writing *out, const mb_step *step, bool summary, GError **error)
{
    g_autofree char *name =
        step ? mb_step_table_name(step->id, summary) : g_strdup("step_timings.csv");
    g_autofree char *path = g_build_filename(out->set->dir, name, NULL);

    return mb_draft_open(path, error);
}

static void add_dimension_names(const writing *out, const mb_step *step)
{
    const mb_value *matrix = out->pipeline->test->matrix;

    for (size_t i = 0; i < mb_length(matrix); i++) {
        if (!step || step->has_dimension[i])
            mb_csv_add(out->row, mb_text(mb_key(matrix, i)));
    }
}

static void add_dimensions(const writing *out, const mb_execution *execution, bool with_blanks)
{
    for (size_t i = 0; i < mb_length(out->pipeline->test->matrix); i++) {
        if (execution->plan->step->has_dimension[i])
            mb_csv_add(out->row, mb_dimension_text(out->pipeline, execution->point, i));
        else if (with_blanks)
            mb_csv_add(out->row, NULL);
    }
}

/* The names, if `recorded` is NULL. */
static void add_outcome(const writing *out, const mb_value *recorded)
{
    for (size_t i = 0; i < G_N_ELEMENTS(outcome_columns); i++)
        mb_csv_add(out->row,
                   recorded ? mb_get_text(recorded, outcome_columns[i]) : outcome_columns[i]);
}

static void add_count(const writing *out, unsigned count)
{
    mb_csv_add(out->row, mb_format_padded(count, 1).text);
}

static void write_rows(const writing *out, const mb_step_run *run, const mb_draft *results)
{
    g_autoptr(mb_value) line = mb_pipeline_ledger_line(out->set->ledger, run->task);
    const mb_value *recorded = mb_get(line, "execution"), *outputs = mb_get(recorded, "outputs");

    add_dimensions(out, run->execution, false);
    add_count(out, run->repetition);
    for (size_t i = 0; i < mb_length(run->step->outputs); i++)
        mb_csv_add(out->row,
                   mb_output_text(mb_get(outputs, mb_text(mb_key(run->step->outputs, i)))));
    add_outcome(out, recorded);
    mb_csv_add(out->row, run->execution->id);
    mb_csv_write_row(out->row, results->stream);

    mb_csv_add(out->row, run->step->id);
    mb_csv_add(out->row, run->execution->id);
    add_count(out, run->repetition);
    add_outcome(out, recorded);
    add_dimensions(out, run->execution, true);
    mb_csv_write_row(out->row, out->timings->stream);
    out->show(out->context, recorded);
}

static bool write_results(const writing *out, const mb_step_plan *plan, GError **error)
{
    g_autoptr(mb_draft) draft = open_table(out, plan->step, false, error);

    if (!draft)
        return false;
    add_dimension_names(out, plan->step);
    mb_csv_add(out->row, "repetition");
    for (size_t i = 0; i < mb_length(plan->step->outputs); i++)
        mb_csv_add(out->row, mb_text(mb_key(plan->step->outputs, i)));
    add_outcome(out, NULL);
    mb_csv_add(out->row, "execution_id");
    mb_csv_write_row(out->row, draft->stream);
    for (size_t task = plan->first_task; task < plan->first_task + plan->n_tasks; task++) {
        mb_step_run run = mb_pipeline_decode(out->pipeline, task);
        if (holds(out->set, mb_pipeline_ledger_entry(out->set->ledger, task)))
            write_rows(out, &run, draft);
    }
    return mb_draft_commit(draft, error);
}

static void write_summary_row(const writing *out, const mb_execution *execution, FILE *stream)
{
    const mb_pipeline_ledger *ledger = out->set->ledger;
    const mb_step *step = execution->plan->step;
    unsigned counts[MB_N_STEP_STATUSES] = {0};

    for (unsigned repetition = 1; repetition <= step->repeat; repetition++) {
        mb_step_entry entry =
            mb_pipeline_ledger_entry(ledger, mb_execution_run(execution, repetition).task);
        counts[holds(out->set, entry) ? entry.status : MB_STEP_UNRECORDED]++;
    }
    if (counts[MB_STEP_UNRECORDED] == step->repeat)
        return;

    g_autoptr(GArray) successes =
        mb_pipeline_ledger_successes(ledger, execution, out->set->only_try);
    add_dimensions(out, execution, false);
    for (size_t i = 0; i < mb_length(step->stats); i++) {
        g_autofree double *values = mb_pipeline_ledger_values(ledger, successes, i);
        mb_csv_add_moments(out->row, values, successes->len);
    }
    for (mb_step_status status = MB_STEP_SUCCESS; status < MB_N_STEP_STATUSES; status++)
        add_count(out, counts[status]);
    add_count(out, step->repeat - counts[MB_STEP_UNRECORDED]);
    add_count(out, step->repeat);
    mb_csv_add(out->row, counts[MB_STEP_UNRECORDED] ? "False" : "True");
    mb_csv_add(out->row, execution->id);
    mb_csv_write_row(out->row, stream);
}

static bool write_summary(const writing *out, const mb_step_plan *plan, GError **error)
{
    g_autoptr(mb_draft) draft = open_table(out, plan->step, true, error);

    if (!draft)
        return false;
    add_dimension_names(out, plan->step);
    for (size_t i = 0; i < mb_length(plan->step->stats); i++)
        mb_csv_add_moment_names(out->row, mb_text(mb_item(plan->step->stats, i)));
    g_string_append(out->row, "n_successful,n_failed,n_blocked,n_skipped,n_completed,n_expected,"
                              "complete,execution_id,");
    mb_csv_write_row(out->row, draft->stream);
    for (guint i = 0; i < plan->executions->len; i++)
        write_summary_row(out, plan->executions->pdata[i], draft->stream);
    return mb_draft_commit(draft, error);
}

bool mb_pipeline_write_tables(const mb_result_set *set,
                              void (*show)(void *context, const mb_value *execution), void *context,
                              GError **error)
{
    const mb_pipeline *pipeline = mb_pipeline_ledger_plan(set->ledger);
    g_autoptr(GString) row = g_string_new("step_id,execution_id,repetition,");
    writing out = {.set = set, .pipeline = pipeline, .row = row, .show = show, .context = context};
    g_autoptr(mb_draft) timings = open_table(&out, NULL, false, error);

    if (!timings)
        return false;
    out.timings = timings;
    add_outcome(&out, NULL);
    add_dimension_names(&out, NULL);
    mb_csv_write_row(row, timings->stream);
    for (size_t i = 0; i < pipeline->n_steps; i++) {
        const mb_step_plan *plan = &pipeline->steps[i];
        if (!write_results(&out, plan, error) ||
            (plan->step->repeat > 1 && !write_summary(&out, plan, error)))
            return false;
    }
    return mb_draft_commit(timings, error);
}
