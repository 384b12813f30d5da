/* The state of a run as another process sees it, from its files, its lock and Slurm. */
#pragma once

#include "run/work.h"

typedef enum { MB_QUEUED, MB_RUNNING, MB_DONE, MB_STOPPED } mb_state;

typedef struct {
    mb_work *work; /* borrowed */
    bool announce; /* have the narrator report each new row */
    mb_state state;
    mb_try *try;     /* the latest; NULL if there is none */
    mb_value *job;   /* Slurm's last answer on it; NULL if there is none */
    GError *silence; /* why Slurm could not be asked, if so */
    char *seen;      /* what the files showed when Slurm was last asked */
    uint64_t ask_from_ns, pause_ns;
} mb_watch;

void mb_watch_clear(mb_watch *watch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(mb_watch, mb_watch_clear)

/* Updates the state and reads new rows. It may be called often: Slurm is asked only when the files
 * leave doubt, and then at growing intervals of up to 15 s. */
bool mb_watch_look(mb_watch *watch, GError **error);

bool mb_watch_is_over(const mb_watch *watch);

/* Whether nothing is left that `retry` should be offered for. */
bool mb_watch_is_well(const mb_watch *watch);

/* Why the job waits, or why the run stopped; NULL if there is nothing to say. */
char *mb_watch_reason(const mb_watch *watch);

/* What --json prints: run_dir, state, the counts, job_id and so on. */
mb_value *mb_watch_describe(const mb_watch *watch);
