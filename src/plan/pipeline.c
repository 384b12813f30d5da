#include "plan/pipeline.h"

#include <string.h>

#include "config/condition.h"
#include "config/sweep_test.h"
#include "util/files.h"
#include "util/json.h"

#define ID_DIGITS 12

mb_step_run mb_execution_run(const mb_execution *execution, unsigned repetition)
{
    const mb_step_plan *plan = execution->plan;

    return (mb_step_run){.step = plan->step,
                         .execution = execution,
                         .repetition = repetition,
                         .task = plan->first_task + execution->index +
                                 (size_t)(repetition - 1) * plan->executions->len};
}

mb_step_run mb_pipeline_decode(const mb_pipeline *pipeline, size_t task)
{
    size_t low = 0, high = pipeline->n_steps;

    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(pipeline->steps[middle].first_task <= task ? &low : &high) = middle;
    }

    const GPtrArray *executions = pipeline->steps[low].executions;
    size_t offset = task - pipeline->steps[low].first_task;
    return mb_execution_run(executions->pdata[offset % executions->len],
                            (unsigned)(offset / executions->len) + 1);
}

mb_step_run mb_pipeline_upstream(const mb_pipeline *pipeline, const mb_execution *execution,
                                 const mb_step *upstream)
{
    const mb_step_plan *plan = &pipeline->steps[upstream->index];

    return mb_execution_run(plan->executions->pdata[plan->execution_at[execution->point]], 1);
}

mb_value *mb_pipeline_point(const mb_pipeline *pipeline, const mb_step *step, size_t point)
{
    const mb_value *matrix = pipeline->test->matrix;
    mb_value *values = mb_map();

    for (size_t i = 0; i < mb_length(matrix); i++) {
        if (!step || step->has_dimension[i])
            mb_set_keyed(values, mb_value_ref(mb_key(matrix, i)),
                         mb_value_ref(mb_grid_value(pipeline->grid, point, i)));
    }
    return values;
}

const char *mb_pipeline_version(const mb_pipeline *pipeline, const mb_execution *execution)
{
    size_t column;
    const char *version = mb_find_key(pipeline->test->matrix, "mg_version", &column)
                              ? mb_text(mb_grid_value(pipeline->grid, execution->point, column))
                              : NULL;

    return version ? version : MB_NO_VERSION;
}

char *mb_pipeline_artifact(const mb_pipeline *pipeline, const mb_execution *execution,
                           const mb_value *artifact, const char *key, GError **error)
{
    const mb_value *template = mb_get(artifact, key);
    bool is_copy = g_str_equal(key, "publish");

    if (!mb_text(template))
        return NULL;

    g_autoptr(mb_value) values =
        mb_pipeline_point(pipeline, execution->plan->step, execution->point);
    g_autoptr(mb_value) filled = mb_fill_dimensions(template, values, error);
    g_autofree char *path = filled ? mb_argument_text(filled) : NULL;
    if (!path || !mb_check_inner_path(template, path,
                                      is_copy ? "the run's folder" : "the work folder", error))
        return NULL;

    g_autofree char *rooted = mb_path_from("/", path);
    if (!*path || (is_copy && !rooted[1])) {
        mb_set_error_at(error, template, "%s comes to '%s'; give it a name", key, path);
        return NULL;
    }
    return g_strdup(rooted[1] ? rooted + 1 : ".");
}

static bool foresee(const mb_pipeline *pipeline, mb_execution *execution, const mb_value *values,
                    GError **error)
{
    const mb_step *step = execution->plan->step;
    bool holds;

    if (!mb_condition_evaluate(step->condition, values, &holds, error))
        return false;
    execution->fate = holds ? MB_FATE_RUNS : MB_FATE_SKIPPED;
    for (guint i = 0; holds && i < step->upstream->len; i++) {
        if (mb_pipeline_upstream(pipeline, execution, step->upstream->pdata[i]).execution->fate !=
            MB_FATE_RUNS)
            execution->fate = MB_FATE_CUT_OFF;
    }
    return execution->fate != MB_FATE_RUNS ||
           mb_demand_read(step->source, mb_fill_dimensions, values, &execution->demand, error);
}

static void free_execution(void *execution)
{
    g_free(((mb_execution *)execution)->id);
    g_free(execution);
}

static bool add_point(mb_pipeline *pipeline, mb_step_plan *plan, size_t point, GError **error)
{
    g_autoptr(mb_value) values = mb_pipeline_point(pipeline, plan->step, point);
    g_autofree char *hash = mb_json_sha256(values);
    g_autofree char *id = g_strdup_printf("%s-%.*s", plan->step->id, ID_DIGITS, hash);
    const mb_execution *known = g_hash_table_lookup(pipeline->executions, id);

    plan->execution_at[point] = (guint32)(known ? known->index : plan->executions->len);
    if (known) {
        g_autoptr(mb_value) others = mb_pipeline_point(pipeline, plan->step, known->point);
        return mb_value_equal(values, others) ||
               mb_fail_at(error, plan->step->source,
                          "%s and %s happen to give the same execution id; rename a dimension",
                          mb_word(others), mb_word(values));
    }

    mb_execution *execution = g_new(mb_execution, 1);
    *execution = (mb_execution){
        .plan = plan, .index = plan->executions->len, .point = point, .id = g_steal_pointer(&id)};
    g_ptr_array_add(plan->executions, execution);
    g_hash_table_insert(pipeline->executions, execution->id, execution);
    return foresee(pipeline, execution, values, error);
}

static void count_running(mb_step_plan *plan)
{
    const mb_execution *previous = NULL;

    for (guint i = 0; i < plan->executions->len; i++) {
        const mb_execution *execution = plan->executions->pdata[i];
        if (execution->fate != MB_FATE_RUNS)
            continue;
        plan->n_running++;
        plan->request_is_swept |=
            previous && !mb_request_equal(&previous->demand.request, &execution->demand.request);
        previous = execution;
    }
}

static bool add_step(mb_pipeline *pipeline, const mb_step *step, GError **error)
{
    mb_step_plan *plan = &pipeline->steps[pipeline->n_steps++];
    size_t n_points = mb_grid_n_points(pipeline->grid);

    *plan = (mb_step_plan){.step = step,
                           .executions = g_ptr_array_new_with_free_func(free_execution),
                           .execution_at = g_new(guint32, n_points),
                           .first_task = pipeline->n_tasks};
    for (size_t point = 0; point < n_points; point++) {
        if (!add_point(pipeline, plan, point, error))
            return false;
    }
    count_running(plan);
    plan->n_tasks = (size_t)plan->executions->len * step->repeat;
    pipeline->n_tasks += plan->n_tasks;
    pipeline->n_planned += plan->n_running * step->repeat;
    if (pipeline->n_tasks > MB_MAX_TASKS)
        return mb_fail_at(error, step->source,
                          "the steps come to more than the limit of %d runs; split the pipeline",
                          MB_MAX_TASKS);
    return mb_pipeline_check_step(pipeline, plan, error);
}

mb_pipeline *mb_pipeline_take(mb_test_file *file, const char *sources_dir,
                              const mb_warnings *warnings, GError **error)
{
    g_autoptr(mb_pipeline) pipeline = g_new0(mb_pipeline, 1);
    mb_pipeline_test *test = mb_pipeline_test_take(file, sources_dir, warnings, error);

    pipeline->executions = g_hash_table_new(g_str_hash, g_str_equal);
    pipeline->test = test;
    pipeline->grid = test ? mb_grid_new(test->matrix, test->zip, error) : NULL;
    if (!pipeline->grid)
        return NULL;
    pipeline->steps = g_new(mb_step_plan, test->steps->len);
    for (guint i = 0; i < test->steps->len; i++) {
        if (!add_step(pipeline, test->steps->pdata[i], error))
            return NULL;
    }
    if (pipeline->n_planned == 0) {
        mb_set_error_at(error, mb_get(file->root, "steps"),
                        "the conditions skip every execution, so nothing would run");
        return NULL;
    }
    return g_steal_pointer(&pipeline);
}

void mb_pipeline_free(mb_pipeline *pipeline)
{
    if (!pipeline)
        return;
    g_hash_table_unref(pipeline->executions);
    for (size_t i = 0; i < pipeline->n_steps; i++) {
        g_ptr_array_unref(pipeline->steps[i].executions);
        g_free(pipeline->steps[i].execution_at);
    }
    g_free(pipeline->steps);
    mb_grid_free(pipeline->grid);
    mb_pipeline_test_free(pipeline->test);
    g_free(pipeline);
}
