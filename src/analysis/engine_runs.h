/* The latest result of each engine on each instance, from the rows of tasks files of any age. */
#pragma once

#include "store/tasks_file.h"

typedef enum {
    MB_RUN_MISSING,
    MB_RUN_TIMEOUT,
    MB_RUN_MEMOUT,
    MB_RUN_ERROR,
    MB_RUN_CRASH,
    MB_RUN_FINISHED,
} mb_run_status;

/* The texts belong to the reader, and are set for a finished run only. */
typedef struct {
    mb_run_status status;
    char *output; /* as stored */
    const char *time, *maxrss, *answer;
} mb_engine_run;

typedef struct {
    guint first, n; /* in `parameters` */
} mb_instance;

/* Everything is in order of first appearance. */
typedef struct {
    GArray *instances; /* of mb_instance */
    GPtrArray *parameters;
    guint max_parameters;
    GPtrArray *engines; /* their names */
    GPtrArray *runs;    /* per engine, an array of mb_engine_run with one for each instance */
} mb_engine_runs;

/* Reads `row` and all that follow it. `n_parameters` counts where no execute row tells; it may
 * be 0. Rows that are damaged are reported and passed over. */
mb_engine_runs *mb_engine_runs_read(mb_tasks_reader *reader, const mb_tasks_row *row,
                                    guint n_parameters, const mb_warnings *warnings,
                                    GError **error);
void mb_engine_runs_free(mb_engine_runs *runs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mb_engine_runs, mb_engine_runs_free)
