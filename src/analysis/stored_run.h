/* A run's folder as analysis sees it, whether it holds a one-script test or a pipeline, and
 * whether madbench or the Python MadBench wrote it. */
#pragma once

#include "plan/sweep.h"
#include "store/run_folder.h"

#define MB_VERSION_KEY "mg_version"

/* What madbench itself knows about a repetition. */
typedef enum {
    MB_FIELD_TEST,
    MB_FIELD_RUN,
    MB_FIELD_TRY,
    MB_FIELD_TIMESTAMP,
    MB_FIELD_STEP,
    MB_FIELD_INVOCATION,
    MB_FIELD_EXECUTION,
    MB_FIELD_REPETITION,
    MB_FIELD_EXIT_CODE,
    MB_FIELD_WALL_TIME,
    MB_FIELD_CACHE,
    MB_FIELD_MATERIALIZATION_TIME,
    MB_FIELD_TOTAL_TIME,
    MB_FIELD_STATUS, /* from here to foreign_cpu, the columns of measurements.csv */
    MB_FIELD_WALL_S,
    MB_FIELD_USER_S,
    MB_FIELD_SYS_S,
    MB_FIELD_MAXRSS_KB,
    MB_FIELD_NODE,
    MB_FIELD_CPUS,
    MB_FIELD_GPUS,
    MB_FIELD_SLURM_STEP,
    MB_FIELD_FOREIGN_CPU,
    MB_FIELD_HOST,
    MB_FIELD_CPU_MODEL,
    MB_FIELD_GPU_MODEL,
    MB_FIELD_GIT_SHA,
    MB_FIELD_GIT_DIRTY,
    MB_FIELD_NOTE,
    MB_N_FIELDS,
} mb_field;

#define MB_N_MEASURED (MB_FIELD_FOREIGN_CPU + 1 - MB_FIELD_STATUS)

const char *mb_field_name(mb_field field);

/* Rows of one shape: all those of a one-script test, or those of one step. */
typedef struct {
    const char *step;     /* NULL for a one-script test */
    const mb_value *keys; /* of the test or the step */
    GPtrArray *columns;   /* the names of its dimensions, then of its outputs */
    guint n_dimensions;
    const mb_value *stats; /* NULL stands for every output */
} mb_part;

typedef struct {
    mb_run_folder *folder;
    const char *name, *test_name;
    const mb_value *test;
    const mb_value *axes;   /* the args, or the matrix */
    mb_sweep *sweep;        /* NULL for a pipeline, */
    mb_test_file *pipeline; /* and this for a one-script test */
    GArray *parts;
    /* One per try: its record, with `try`, `dir`, and `gpu_model` in each `hardware`. */
    mb_value *records;
    bool is_measured;  /* it has measurements.csv */
    bool is_cut_short; /* repetitions may be absent without trace */
} mb_stored_run;

mb_stored_run *mb_stored_run_open(const char *path, GError **error);

/* Just the name and records of the engines run that wrote a tasks file; NULL if it left none. */
mb_stored_run *mb_stored_run_beside(const char *tasks_path);
void mb_stored_run_free(mb_stored_run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mb_stored_run, mb_stored_run_free)

/* Valid during a visit. A NULL cell is a blank. */
typedef struct {
    guint part;
    size_t rank;  /* of its point, in the test's order */
    bool has_row; /* false if it was planned, but never started */
    const mb_value *record;
    const char *fields[MB_N_FIELDS];
    const char **cells; /* under the part's columns */
} mb_repetition;

typedef void mb_repetition_visitor(void *context, const mb_repetition *repetition);
