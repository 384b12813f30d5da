/* The names and paths of a one-script run. */
#pragma once

#include "plan/sweep.h"
#include "util/number.h"

#define MB_RESULTS_CSV "results.csv"
#define MB_MEASUREMENTS_CSV "measurements.csv"
#define MB_SUMMARY_CSV "summary.csv"
#define MB_FAILED_YML "failed.yml"
#define MB_STDOUT_LOG "stdout.log"
#define MB_STDERR_LOG "stderr.log"
#define MB_OUTPUT_JSON ".madbench_output.json"
#define MB_STAGED_DIR "staged"
#define MB_PROCESSES_DIR "processes"
#define MB_CARDS_DIR "proc_cards"
#define MB_GENERATION_LOGS_DIR "proc_gen"

/* How the files name a task. */
typedef struct {
    const char *version;
    mb_short_text invocation; /* "invocation_001" */
    mb_short_text repetition; /* "01" */
} mb_task_name;

mb_task_name mb_name_task(const mb_sweep *sweep, size_t task);

/* The reverse. False if the sweep has no such task. */
bool mb_find_task(const mb_sweep *sweep, const char *version, const char *invocation,
                  const char *repetition, size_t *task);

/* "invocation_003 rep=02 mg_version=v3.5.4". The repetition may be left empty. Only main.log,
 * which people search, spells out that there is no version. */
char *mb_task_label(const mb_task_name *name);
char *mb_task_log_label(const mb_task_name *name);

/* `base`, with the version below it unless there is none. */
char *mb_version_dir(const char *base, const char *version);

/* A repetition's folder below a run's results, or below a try's logs. */
char *mb_repetition_dir(const char *base, const mb_task_name *name);

/* And below a version's scratch folder. */
char *mb_repetition_work_dir(const char *scratch, const mb_task_name *name);
