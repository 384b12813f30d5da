/* A run's folder, its tries and their records, whatever kind of test it holds. */
#pragma once

#include "config/workspace.h"

#define MB_TEST_COPY "test.yml"

/* All paths are absolute. */
typedef struct {
    char *dir;
    char *tries_dir; /* holds try_0 and so on */
    char *logs_dir;  /* NULL until mb_run_folder_find_logs */
    char *timestamp; /* of the run, as in its name */
    int lock_fd;
} mb_run_folder;

/* Claims results/NAME/HOST_TS, logs/NAME/HOST_TS and PARENT/NAME_TS for each scratch parent, at
 * the first second for which all are free. Stores the test there, and takes the lock. */
mb_run_folder *mb_run_folder_claim(const mb_workspace *workspace, const char *name,
                                   const GPtrArray *scratch_parents, const GString *test_source,
                                   GError **error);

/* Claims `dir` itself, which will hold its logs too. */
mb_run_folder *mb_run_folder_claim_at(const char *dir, const GString *test_source, GError **error);

/* The folder that a claim would take now. Nothing is created. */
mb_run_folder *mb_run_folder_imagine(const mb_workspace *workspace, const char *name);

mb_run_folder *mb_run_folder_open(const char *path, GError **error);
void mb_run_folder_find_logs(mb_run_folder *folder, const mb_workspace *workspace,
                             const char *name);

void mb_run_folder_keep_logs_inside(mb_run_folder *folder);

/* For a format that keeps its tries in a subfolder. NULL changes nothing. */
void mb_run_folder_nest_tries(mb_run_folder *folder, const char *subdir);

/* Releases the lock too. */
void mb_run_folder_free(mb_run_folder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mb_run_folder, mb_run_folder_free)

/* The runs of a test, oldest first. */
GPtrArray *mb_run_folders_of(const mb_workspace *workspace, const char *name);

char *mb_run_folder_scratch(const mb_run_folder *folder, const char *parent, const char *name);

/* Refuses a link in place of one of the folders inside a run's. */
bool mb_check_no_link(const char *path, GError **error);

/* Becomes the folder's one writer. The lock goes with the process, and leaves no file behind. */
bool mb_run_folder_lock(mb_run_folder *folder, guint64 patience_ns, GError **error);
void mb_run_folder_unlock(mb_run_folder *folder);

/* Whether another process is writing it. */
bool mb_run_folder_is_busy(const mb_run_folder *folder);

/* The batch script of the run's latest job, and a job's output; `job` may be Slurm's "%j". */
char *mb_run_folder_job_script(const mb_run_folder *folder);
char *mb_run_folder_job_output(const mb_run_folder *folder, const char *job);
