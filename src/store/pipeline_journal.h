/* Appends to an attempt's executions.jsonl, the record from which its tables and report derive.
 * A line has the `execution` as report.json lists it, and what the report has no key for. */
#pragma once

#include "store/appender.h"
#include "store/pipeline_paths.h"

typedef enum {
    MB_STEP_UNRECORDED,
    MB_STEP_SUCCESS,
    MB_STEP_FAILED,
    MB_STEP_BLOCKED,
    MB_STEP_SKIPPED,
    MB_N_STEP_STATUSES,
} mb_step_status;

const char *mb_step_status_name(mb_step_status status);

typedef enum {
    MB_CACHE_NOT_APPLICABLE,
    MB_CACHE_DISABLED,
    MB_CACHE_MISS,
    MB_CACHE_HIT
} mb_cache_use;

/* What came of one run of a step. It owns its pointers, and any of them may be NULL. */
typedef struct {
    mb_step_run run;
    mb_step_status status;
    mb_cache_use cache;
    int exit_code;
    uint64_t execution_ns, materialization_ns, total_ns; /* the first two are blank if 0 */
    mb_value *dimensions, *arguments, *outputs, *blocked_by;
    mb_value *artifacts; /* name to {path, sha256, published_path} */
    char *work_dir, *stdout_path, *stderr_path;
    char *problem; /* why it failed, if the exit code does not say */
} mb_step_result;

void mb_step_result_clear(mb_step_result *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(mb_step_result, mb_step_result_clear)

mb_appender *mb_pipeline_journal_create(const mb_try *try, GError **error);

/* `measurement` is NULL unless a process ran. */
bool mb_pipeline_journal_append(mb_appender *journal, const mb_step_result *result,
                                const mb_measurement *measurement, GError **error);
