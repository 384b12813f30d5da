/* A stage: numbered tasks that may run side by side. It is all that the scheduler knows of a test.
 * Stages run one after another, so that one cannot disturb the measurements of the next. */
#pragma once

#include "madbench/demand.h"
#include "store/journal.h"

typedef struct {
    bool wanted; /* false passes the task over */
    mb_demand demand;
    size_t point; /* tasks of one point share its warm-up */
} mb_ticket;

/* The scheduler owns and frees all of it. The fields mean what mb_task's do. */
typedef struct {
    GPtrArray *argv, *env;
    char *work_dir, *stdout_path, *stderr_path, *output_path;
    bool fresh_work_dir;
} mb_order;

typedef struct {
    void *context;
    size_t n_tasks, n_points;
    bool starts_stale; /* a refresh is due even before the first record */

    /* Called once per task, in order. */
    bool (*admit)(void *context, size_t task, mb_ticket *ticket, GError **error);

    /* Called before each start. `warmup` counts from 1, and is 0 for the real run. */
    void (*describe)(void *context, size_t task, unsigned warmup, mb_order *order);

    /* Optional. Fills in the work folder and logs of a task that is yet to be admitted, if it will
     * run and they are its own, so that its worker can make them while the runner is busy. */
    void (*foresee)(void *context, size_t task, mb_order *order);

    /* Called once for each task whose real run began. `output` is what the output file held. */
    bool (*record)(void *context, size_t task, const mb_measurement *measurement,
                   const GString *output, GError **error);

    /* Optional. Brings derived files up to date: soon after a record, but never often. */
    bool (*refresh)(void *context, GError **error);
} mb_stage;
