/* Waiting for a run that another process executes, and cancelling one. */
#pragma once

#include "run/watch.h"

/* How a batch job's own warnings and errors start, so that they can be passed on as such. */
#define MB_WARNING_PREFIX "madbench: warning: "
#define MB_ERROR_PREFIX "madbench: error: "

/* Reports progress until the run is over, through any chain of jobs, or until a signal arrives.
 * With `from_start`, it also passes on what the job has said so far. */
bool mb_follow(mb_watch *watch, bool from_start, GError **error);

/* Stops the run, waits for that, and leaves its try complete and ready to retry. */
bool mb_cancel(mb_watch *watch, GError **error);
