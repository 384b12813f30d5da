/* Runs workers as job steps of an allocation, through srun. */
#pragma once

#include "madbench/backend.h"

/* Packed, a step serves many tasks; that is also chosen when Slurm would run out of steps. */
mb_backend *mb_slurm_backend_new(gint64 job_id, bool packed);

/* The subcommand that the backend runs on each node, and its work: request in, answer out. */
#define MB_SURVEY_COMMAND "survey-node"
char *mb_slurm_answer_survey(const char *request_json);
