/* Turns a try into a Slurm batch job, which is madbench running itself in the allocation. */
#pragma once

#include "run/attempt.h"

#define MB_BATCH_COMMAND "batch-job"
/* Tells a job which submission it is. The try's record has the same token. */
#define MB_SUBMISSION_VARIABLE "MADBENCH_SUBMISSION"

/* What the job asks of Slurm. */
mb_value *mb_job_shape(const mb_settings *settings, const mb_needs *needs);

/* Asks Slurm whether it would ever run the job, then opens the try and submits it. After a
 * refusal nothing is left behind. `after_job` is the job to carry on from, or 0. */
bool mb_submit(mb_attempt *attempt, gint64 after_job, GError **error);

/* What Slurm says of the try's job: an empty mapping if it has none or has forgotten it. */
mb_value *mb_job_of(const mb_run_folder *folder, const mb_try *try, GError **error);
