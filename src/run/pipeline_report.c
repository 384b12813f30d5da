/* What a pipeline shows before it runs, while it runs, and after. */
#include "run/pipeline_work.h"

#include "run/noise_report.h"
#include "run/report.h"
#include "store/pipeline_results.h"
#include "store/sweep_paths.h"

static bool is_shown(const mb_pipeline *pipeline, const mb_step *step, size_t column)
{
    return step->has_dimension[column] && mb_grid_varies(pipeline->grid, column);
}

char *mb_pipeline_label(const void *pipeline, size_t task, bool whole_execution)
{
    const mb_value *matrix = ((const mb_pipeline *)pipeline)->test->matrix;
    mb_step_run run = mb_pipeline_decode(pipeline, task);
    GString *label = g_string_new(run.step->id);

    for (size_t i = 0; i < mb_length(matrix); i++) {
        if (is_shown(pipeline, run.step, i))
            g_string_append_printf(label, " %s=%s", mb_text(mb_key(matrix, i)),
                                   mb_dimension_text(pipeline, run.execution->point, i));
    }
    if (run.step->repeat > 1 && !whole_execution)
        g_string_append_printf(label, " rep=%02u", run.repetition);
    return g_string_free(label, FALSE);
}

static char *explain_failure(const mb_value *line)
{
    const char *problem = mb_get_text(line, "problem");
    int exit_code = (int)mb_get_int(mb_get(line, "execution"), "exit_code", 0);

    return problem ? g_strdup(problem) : mb_report_exit_code(exit_code);
}

char *mb_pipeline_verdict(const mb_pipeline *pipeline, const mb_step_run *run, const mb_value *line)
{
    const mb_value *recorded = mb_get(line, "execution"),
                   *blocked_by = mb_get(recorded, "blocked_by");
    const char *status = mb_get_text(recorded, "status"),
               *cache = mb_word(mb_get(recorded, "cache"));
    g_autofree char *label = mb_pipeline_label(pipeline, run->task, false);

    if (g_str_equal(status, mb_step_status_name(MB_STEP_SKIPPED)))
        return g_strconcat("[skipped] ", label, NULL);
    if (mb_length(blocked_by) > 0)
        return g_strconcat("[blocked] ", label, " (by ", mb_word(mb_item(blocked_by, 0)), ")",
                           NULL);

    g_autofree char *failure =
        g_str_equal(status, mb_step_status_name(MB_STEP_FAILED)) ? explain_failure(line) : NULL;
    return g_strconcat("[", status, "] ", label, " (cache ", cache, ", ",
                       mb_word(mb_get(recorded, "total_time")), "s)", failure ? ": " : NULL,
                       failure, NULL);
}

void mb_pipeline_announce(void *context, const mb_step_run *run, const mb_value *line)
{
    const mb_pipeline_work *work = context;
    mb_narrator *narrator = work->base.narrator;
    mb_tally tally = mb_pipeline_ledger_tally(work->ledger);

    if (run->execution->fate != MB_FATE_RUNS)
        return;

    g_autofree char *verdict = mb_pipeline_verdict(work->pipeline, run, line);
    narrator->progress.n_done = tally.n_rows_in_try;
    narrator->progress.n_failed = tally.n_failed_in_try;
    mb_narrator_report(narrator, verdict);
}

static mb_value *keys_of(const mb_value *map)
{
    mb_value *keys = mb_list();

    for (size_t i = 0; i < mb_length(map); i++)
        mb_append(keys, mb_value_ref(mb_key(map, i)));
    return keys;
}

static mb_value *preview_step(const mb_pipeline_work *work, const mb_step_plan *plan)
{
    const mb_step *step = plan->step;
    g_autoptr(mb_value) dimensions = mb_pipeline_point(work->pipeline, step, 0);
    mb_value *entry = mb_map();

    mb_set(entry, "id", mb_string(step->id));
    mb_set(entry, "kind", mb_string(step->kind == MB_STEP_SCRIPT ? "script" : "action"));
    mb_set(entry, "target", mb_value_ref(step->target));
    mb_set(entry, "dimensions", keys_of(dimensions));
    mb_set(entry, "n_executions", mb_int(plan->executions->len));
    mb_set(entry, "repeat", mb_int(step->repeat));
    mb_set(entry, "n_runs", mb_int((gint64)plan->n_tasks));
    mb_set(entry, "condition", mb_value_ref(step->condition));
    mb_set(entry, "n_eligible", mb_int((gint64)(plan->n_running * step->repeat)));
    mb_set(entry, "n_skipped", mb_int((gint64)(plan->n_tasks - plan->n_running * step->repeat)));
    mb_set(entry, "n_planned", mb_int((gint64)mb_pipeline_count_runs(work, plan)));
    mb_set(entry, "cached", mb_bool(mb_step_is_cached(step)));
    mb_set(entry, "artifacts", keys_of(step->artifacts));

    mb_value *upstream = mb_set(entry, "upstream", mb_list());
    for (guint i = 0; i < step->upstream->len; i++)
        mb_append(upstream, mb_string(((const mb_step *)step->upstream->pdata[i])->id));
    return entry;
}

void mb_pipeline_preview(const mb_work *base, const mb_needs *needs, const mb_value *layouts,
                         mb_value *document)
{
    const mb_pipeline_work *work = (const mb_pipeline_work *)base;
    const mb_pipeline *pipeline = work->pipeline;
    mb_value *steps = mb_set(document, "steps", mb_list());

    mb_set(document, "inputs", mb_value_ref(pipeline->test->inputs));
    mb_set(document, "n_points", mb_int((gint64)mb_grid_n_points(pipeline->grid)));
    for (size_t i = 0; i < pipeline->n_steps; i++)
        mb_append(steps, preview_step(work, &pipeline->steps[i]));
}

static const mb_step_plan *last_step(const mb_pipeline *pipeline)
{
    return &pipeline->steps[pipeline->n_steps - 1];
}

static const char *metric_name(const mb_step *step, size_t metric)
{
    return metric < mb_length(step->stats) ? mb_text(mb_item(step->stats, metric)) : "wall_time";
}

/* The header, if `execution` is NULL. */
static mb_value *summary_row(const mb_pipeline_work *work, const mb_execution *execution)
{
    const mb_pipeline *pipeline = work->pipeline;
    const mb_step *step = last_step(pipeline)->step;
    g_autoptr(GArray) successes =
        execution ? mb_pipeline_ledger_successes(work->ledger, execution, NULL) : NULL;
    mb_value *row = mb_list();

    for (size_t i = 0; i < mb_length(pipeline->test->matrix); i++) {
        if (is_shown(pipeline, step, i))
            mb_append(row, mb_string(execution ? mb_dimension_text(pipeline, execution->point, i)
                                               : mb_text(mb_key(pipeline->test->matrix, i))));
    }
    for (size_t metric = 0; metric <= mb_length(step->stats); metric++) {
        g_autofree double *values =
            successes ? mb_pipeline_ledger_values(work->ledger, successes, metric) : NULL;
        mb_append(row, successes ? mb_report_average(values, successes->len)
                                 : mb_string(metric_name(step, metric)));
    }
    mb_append(row, successes
                       ? mb_string_take(g_strdup_printf("%u/%u", successes->len, step->repeat))
                       : mb_string("ok"));
    return row;
}

static mb_value *describe_failure(const mb_pipeline_work *work, size_t task, mb_step_entry entry)
{
    mb_step_run run = mb_pipeline_decode(work->pipeline, task);
    g_autoptr(mb_value) line = mb_pipeline_ledger_line(work->ledger, task);
    g_autoptr(mb_try) try = mb_try_load(work->base.folder, entry.try_after - 1);
    g_autofree char *label = mb_pipeline_label(work->pipeline, task, false);
    g_autofree char *why = explain_failure(line);
    mb_value *failure = mb_map();

    mb_set(failure, "line", mb_string_take(g_strconcat(label, ": ", why, NULL)));
    if (try->logs_dir)
        mb_set(failure, "stderr_path", mb_string_take(mb_step_log(try, &run, MB_STDERR_LOG)));
    return failure;
}

mb_value *mb_pipeline_report(const mb_work *base)
{
    const mb_pipeline_work *work = (const mb_pipeline_work *)base;
    const mb_step_plan *last = last_step(work->pipeline);
    mb_value *report = mb_map(), *rows = mb_set(report, "rows", mb_list());
    mb_value *failures = mb_set(report, "failures", mb_list());
    g_autoptr(GHashTable) shown = g_hash_table_new(NULL, NULL); /* one failure per execution */
    gint64 n_rows = 0;

    for (guint i = 0; i < last->executions->len; i++) {
        const mb_execution *execution = last->executions->pdata[i];
        if (execution->fate == MB_FATE_RUNS &&
            mb_pipeline_ledger_entry(work->ledger, last->first_task + i).try_after > 0 &&
            ++n_rows <= MB_MAX_REPORTED_ROWS)
            mb_append(rows, summary_row(work, execution));
    }
    mb_set(report, "columns", summary_row(work, NULL));
    mb_set(report, "n_rows", mb_int(n_rows));
    mb_set(report, "table_file",
           mb_string_take(mb_step_table_name(last->step->id, last->step->repeat > 1)));
    for (size_t task = 0;
         task < work->pipeline->n_tasks && mb_length(failures) < MB_MAX_REPORTED_FAILURES; task++) {
        mb_step_entry entry = mb_pipeline_ledger_entry(work->ledger, task);
        if (entry.status == MB_STEP_FAILED && !mb_step_is_unfinished(entry) &&
            g_hash_table_add(shown, (void *)mb_pipeline_decode(work->pipeline, task).execution))
            mb_append(failures, describe_failure(work, task, entry));
    }
    return report;
}

/* Only the last step is a measurement. */
void mb_pipeline_report_noise(const mb_pipeline_work *work)
{
    const mb_step_plan *last = last_step(work->pipeline);
    size_t n_stats = mb_length(last->step->stats);
    mb_noise_report noise = {
        .narrator = work->base.narrator, .label = mb_pipeline_label, .plan = work->pipeline};

    for (guint i = 0; i < last->executions->len; i++) {
        g_autoptr(GArray) successes =
            mb_pipeline_ledger_successes(work->ledger, last->executions->pdata[i], NULL);
        for (guint k = 0; k < successes->len; k++) {
            size_t task = g_array_index(successes, size_t, k);
            mb_noise_inspect_cpus(&noise, task,
                                  mb_pipeline_ledger_entry(work->ledger, task).foreign_cpu);
        }
        for (size_t metric = 0; metric <= n_stats; metric++) {
            g_autofree double *values = mb_pipeline_ledger_values(work->ledger, successes, metric);
            mb_noise_inspect_values(&noise, successes, values, metric_name(last->step, metric),
                                    metric == n_stats);
        }
    }
    mb_noise_conclude(&noise);
}
