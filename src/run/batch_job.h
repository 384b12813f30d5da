/* What madbench does as a batch job: run the try that was submitted, and hand what its time limit
 * leaves undone to a new job. */
#pragma once

#include "run/work.h"

/* A job that is requeued opens a new try. One that the run no longer waits for does nothing. */
bool mb_batch_job_run(mb_work *work, GError **error);
