/* `run` and `retry`: decides where the next try executes, and takes it there. */
#pragma once

#include "run/watch.h"

typedef struct {
    const mb_value *command_line; /* settings */
    const char *note;
    bool force;
    bool detach;
} mb_start_options;

/* Runs the work's next try, or follows or just submits it; `watch` then holds the run's state.
 * The work's n_selected is 0 if there was nothing to do. A detached local run returns twice: in
 * the caller at once, and at its end in a new process that has no terminal. */
bool mb_start(mb_watch *watch, const mb_start_options *options, GError **error);

/* Refuses a run that is queued or running. */
bool mb_check_is_over(mb_work *work, GError **error);

/* What mb_start would do, having made the same checks and written nothing. */
mb_value *mb_preview(mb_work *work, const mb_start_options *options, GError **error);
