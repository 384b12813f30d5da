/* Engines over a list of instances as an mb_work. The tasks file is the record, and the folder
 * beside it is the run's. */
#pragma once

#include "config/engine.h"
#include "run/work.h"
#include "store/roster.h"

/* The command line. Any string may be NULL. */
typedef struct {
    const char *config, *input, *output, *resume;
    const char *methods, *excluded;
    const mb_value *limits; /* timeout and memout, where given */
    bool bind_to_cpu, jobs_are_given, verbose;
} mb_engines_request;

mb_work *mb_engines_work_new(const mb_engines_request *request, mb_narrator *narrator,
                             GError **error);

/* Whether the path is a file, taken for a tasks file, or the folder beside one. */
bool mb_is_engines_run(const char *path);
mb_work *mb_engines_work_open(const char *path, mb_narrator *narrator, GError **error);

/* The rest is shared by the engines_*.c files. */

/* Among a try's logs: the outputs of the engines that are running. */
#define MB_ENGINE_OUTPUTS_DIR "running"

typedef struct {
    mb_work base;
    mb_workspace *workspace; /* the real one if there is one, but with the tasks file's folder */
    mb_test_file *config;
    char *tasks_file, *name;
    char *source;         /* the tasks file whose results are carried over; NULL if there is none */
    char *backup;         /* where the claim has moved what was at `tasks_file` */
    char *listing;        /* the file whose lines the roster's tasks are from, for messages */
    mb_value *definition; /* engines, directory, bind_to_cpu, fit_jobs, verbose: kept in try.yml */
    GArray *engines;
    mb_roster *roster;
    bool redoes_failures;
    bool job_finds_programs; /* its setup lines may put them on PATH */
    GHashTable *programs;    /* a command's first word to its mb_program */
} mb_engines_work;

typedef struct {
    char *path;
    bool needs_shell; /* a script without '#!', which pycobench also ran with sh */
} mb_program;

/* NULL for a task of an engine that was not chosen. */
const mb_engine *mb_engine_of(const mb_engines_work *work, size_t task);
bool mb_engines_selects(const mb_engines_work *work, size_t task);
mb_demand mb_engines_demand(const mb_engines_work *work, const mb_engine *engine);

/* The task's words joined by spaces, before any pattern is matched. */
char *mb_engines_command_text(const mb_engines_work *work, size_t task);

/* engines_work.c */
extern const mb_work_ops mb_engines_ops;

/* engines_programs.c */
bool mb_engines_check(mb_work *base, bool will_stage, GError **error);
bool mb_engines_seal(mb_work *base, mb_try *try, GError **error);
void mb_engines_fill_argv(const mb_engines_work *work, size_t task, GPtrArray *argv);

/* engines_execute.c */
void mb_engines_announce(void *context, size_t number, const char *const *result);
bool mb_engines_execute(mb_work *base, const mb_try *try, mb_scheduler *scheduler, GError **error);

/* engines_report.c */
void mb_engines_preview(const mb_work *base, const mb_needs *needs, const mb_value *layouts,
                        mb_value *document);
mb_value *mb_engines_report(const mb_work *base);
