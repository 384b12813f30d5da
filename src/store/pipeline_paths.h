/* The names and paths of a pipeline's run. */
#pragma once

#include "plan/pipeline.h"
#include "store/try.h"
#include "util/number.h"

#define MB_ATTEMPTS_DIR "attempts"
#define MB_EXECUTIONS_LOG "executions.jsonl"
#define MB_REPORT_JSON "report.json"
#define MB_SOURCES_DIR "matrix_inputs"
#define MB_ARGS_JSON ".madbench_args.json"

/* Where the run keeps the JSON files of its matrix. */
char *mb_pipeline_sources_dir(const mb_run_folder *folder);

/* The run's folder below the workdir, in the form that mb_path_from gives. */
char *mb_pipeline_scratch_dir(const mb_run_folder *folder, const char *workdir, const char *name);

char *mb_step_work_dir(const char *scratch, const mb_step_run *run);

/* `name` is that of one of its two logs. */
char *mb_step_log(const mb_try *try, const mb_step_run *run, const char *name);

char *mb_step_published_path(const mb_run_folder *folder, const mb_pipeline *pipeline,
                             const mb_step_run *run, const char *name);

/* results_STEP.csv or summary_STEP.csv. */
char *mb_step_table_name(const char *step_id, bool summary);

/* The report of an attempt that the Python MadBench made, which is its only record; else NULL. */
mb_value *mb_python_report_load(const char *try_dir);
