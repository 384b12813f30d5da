/* The plan of a pipeline: each step's executions, and what is known of them before any runs.
 * It is pure. Tasks count through steps, then repetitions, then executions. */
#pragma once

#include "config/pipeline_test.h"
#include "plan/grid.h"
#include "plan/needs.h"

typedef enum {
    MB_FATE_RUNS,
    MB_FATE_SKIPPED, /* its condition is false */
    MB_FATE_CUT_OFF, /* something upstream of it is skipped, which no retry can change */
} mb_fate;

typedef struct mb_step_plan mb_step_plan;

/* One step at one value of each of its dimensions. */
typedef struct {
    const mb_step_plan *plan;
    size_t index; /* within the step */
    size_t point; /* the first of the matrix that has these values */
    char *id;
    mb_fate fate;
    mb_demand demand;
} mb_execution;

struct mb_step_plan {
    const mb_step *step;
    GPtrArray *executions;
    guint32 *execution_at; /* for each point of the matrix */
    size_t first_task, n_tasks;
    size_t n_running;      /* executions whose fate is to run */
    bool request_is_swept; /* they do not all ask for the same */
};

typedef struct {
    mb_pipeline_test *test;
    mb_grid *grid;
    mb_step_plan *steps;
    size_t n_steps, n_tasks;
    size_t n_planned;       /* tasks whose fate is to run */
    GHashTable *executions; /* by id */
} mb_pipeline;

/* One repetition of an execution. */
typedef struct {
    const mb_step *step;
    const mb_execution *execution;
    unsigned repetition; /* from 1 */
    size_t task;
} mb_step_run;

mb_pipeline *mb_pipeline_take(mb_test_file *file, const char *sources_dir,
                              const mb_warnings *warnings, GError **error);
void mb_pipeline_free(mb_pipeline *pipeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mb_pipeline, mb_pipeline_free)

mb_step_run mb_pipeline_decode(const mb_pipeline *pipeline, size_t task);
mb_step_run mb_execution_run(const mb_execution *execution, unsigned repetition);

/* The run of an upstream step that `execution` depends on. */
mb_step_run mb_pipeline_upstream(const mb_pipeline *pipeline, const mb_execution *execution,
                                 const mb_step *upstream);

/* The values of a step's dimensions at a point, in matrix order; all of them if `step` is NULL. */
mb_value *mb_pipeline_point(const mb_pipeline *pipeline, const mb_step *step, size_t point);

/* The execution's mg_version, or "none". */
const char *mb_pipeline_version(const mb_pipeline *pipeline, const mb_execution *execution);

/* An artifact's "path" or "publish", filled in and without "." parts; NULL if it has none.
 * It cannot fail for an execution that runs. */
char *mb_pipeline_artifact(const mb_pipeline *pipeline, const mb_execution *execution,
                           const mb_value *artifact, const char *key, GError **error);

/* pipeline_checks.c: refuses clashing columns, unsafe paths and publish collisions. */
bool mb_pipeline_check_step(const mb_pipeline *pipeline, const mb_step_plan *plan, GError **error);
