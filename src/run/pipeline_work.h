/* A pipeline as an mb_work. The pipeline_*.c files share its state through this header. */
#pragma once

#include "run/work.h"
#include "store/pipeline_ledger.h"

/* What the current selection does with a task. */
typedef enum {
    MB_ROLE_NONE,
    MB_ROLE_REUSED,   /* it has succeeded, and something selected depends on it */
    MB_ROLE_SELECTED, /* it failed, was blocked or never ran */
    MB_ROLE_REBUILT,  /* it has succeeded, but what it made is needed and gone */
} mb_role;

typedef struct {
    mb_work base;
    mb_pipeline *pipeline;
    mb_pipeline_ledger *ledger;
    guint8 *roles;       /* per task */
    mb_value *scripts;   /* a step's id to its script's path, for the steps that may run */
    GPtrArray *inputs;   /* what the patterns matched, relative to the workspace */
    char *scratch;       /* the run's folder below the workdir, once both are known */
    char *staged;        /* in that */
    mb_value *documents; /* the staged JSON files that have been read, by path */
} mb_pipeline_work;

mb_work *mb_pipeline_work_take(mb_test_file *file, const char *sources_dir, mb_narrator *narrator,
                               GError **error);

static inline bool mb_pipeline_will_run(const mb_pipeline_work *work, size_t task)
{
    return work->roles[task] == MB_ROLE_SELECTED || work->roles[task] == MB_ROLE_REBUILT;
}

/* pipeline_select.c */
bool mb_pipeline_select(mb_work *base, unsigned chain_start, mb_needs *needs, GError **error);

/* How many of the step's tasks will run. */
size_t mb_pipeline_count_runs(const mb_pipeline_work *work, const mb_step_plan *plan);

/* Adds the successes that must run again, which only the scratch folder can tell. */
void mb_pipeline_select_rebuilds(mb_pipeline_work *work);

/* pipeline_inputs.c */
bool mb_pipeline_check(mb_work *base, bool will_stage, GError **error);
bool mb_pipeline_stage(mb_work *base, GError **error);
bool mb_pipeline_seal(mb_work *base, mb_try *try, GError **error);

/* pipeline_arguments.c: the step's `with`, resolved. Its upstream runs have succeeded. */
mb_value *mb_pipeline_arguments(const mb_pipeline_work *work, const mb_step_result *result,
                                GError **error);

/* The outputs that a run has recorded; NULL if it has none. */
mb_value *mb_pipeline_recorded_outputs(const mb_pipeline_work *work, const mb_step_run *run);

/* Whether any text in the value has a path into this run's scratch folder. */
bool mb_pipeline_names_scratch(const mb_pipeline_work *work, const mb_value *value);

/* pipeline_execute.c */
bool mb_pipeline_execute(mb_work *base, const mb_try *try, mb_scheduler *scheduler, GError **error);

/* pipeline_report.c */
void mb_pipeline_preview(const mb_work *base, const mb_needs *needs, const mb_value *layouts,
                         mb_value *document);
mb_value *mb_pipeline_report(const mb_work *base);
void mb_pipeline_report_noise(const mb_pipeline_work *work);

/* "build backend=cpu", with " rep=02" if the step is repeated, unless `whole_execution`. */
char *mb_pipeline_label(const void *pipeline, size_t task, bool whole_execution);

/* "[success] build backend=cpu (cache hit, 0.01s)", for a run's line in the ledger. */
char *mb_pipeline_verdict(const mb_pipeline *pipeline, const mb_step_run *run,
                          const mb_value *line);

/* Reports a line that has just been read; an mb_step_listener whose context is the work. */
void mb_pipeline_announce(void *context, const mb_step_run *run, const mb_value *line);
