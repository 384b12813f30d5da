/* The latest record of every run of a pipeline's steps, over all attempts, ours or the Python
 * MadBench's. It is always read from the files, also by the process that writes them. */
#pragma once

#include "store/ledger.h"
#include "store/pipeline_journal.h"

typedef struct {
    guint32 try_after; /* its attempt, plus one; 0 if it has no record */
    mb_step_status status;
    gint32 exit_code;
    float foreign_cpu;
} mb_step_entry;

typedef struct mb_pipeline_ledger mb_pipeline_ledger;

/* Empty until it catches up. */
mb_pipeline_ledger *mb_pipeline_ledger_new(const mb_pipeline *pipeline,
                                           const mb_warnings *warnings);
void mb_pipeline_ledger_free(mb_pipeline_ledger *ledger);

/* `line` is as mb_pipeline_ledger_line gives it. */
typedef void mb_step_listener(void *context, const mb_step_run *run, const mb_value *line);

/* Reads what has been written since the last call. `listen` may be NULL. */
bool mb_pipeline_ledger_catch_up(mb_pipeline_ledger *ledger, const mb_run_folder *folder,
                                 mb_step_listener *listen, void *context, GError **error);

/* The same, for the attempt that this process is writing. */
void mb_pipeline_ledger_read_on(mb_pipeline_ledger *ledger, mb_step_listener *listen,
                                void *context);

const mb_pipeline *mb_pipeline_ledger_plan(const mb_pipeline_ledger *ledger);

/* It leaves out what conditions skip or cut off. */
mb_tally mb_pipeline_ledger_tally(const mb_pipeline_ledger *ledger);

mb_step_entry mb_pipeline_ledger_entry(const mb_pipeline_ledger *ledger, size_t task);

/* Whether it has no record of having come to an end: it never ran, or was interrupted or lost. */
bool mb_step_is_unfinished(mb_step_entry entry);

/* The task's line of executions.jsonl; NULL if it has none. Its paths are not to be trusted. */
mb_value *mb_pipeline_ledger_line(const mb_pipeline_ledger *ledger, size_t task);

/* The tasks (of size_t) of an execution's successful repetitions. `only_try` may be NULL. */
GArray *mb_pipeline_ledger_successes(const mb_pipeline_ledger *ledger,
                                     const mb_execution *execution, const mb_try *only_try);

/* A metric is an index into the step's stats, or one past them for the wall time. The result has
 * one value per task; it is NULL if there is none, or any is not a finite number. */
double *mb_pipeline_ledger_values(const mb_pipeline_ledger *ledger, const GArray *tasks,
                                  size_t metric);

/* After the latest attempt died: cuts off a torn line, and a measurement that no line followed. */
bool mb_pipeline_ledger_repair(const mb_pipeline_ledger *ledger, const mb_try *try, GError **error);
