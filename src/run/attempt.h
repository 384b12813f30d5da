/* The life of one try, in the steps that a local run, a submission and a batch job combine:
 * select, survey, open, execute, close. */
#pragma once

#include "run/work.h"

typedef struct {
    mb_work *work; /* borrowed */
    mb_settings *settings;
    char *note;
    bool force;
    bool is_new_run;
    unsigned chain_start;
    mb_needs *needs;
    mb_value *git; /* its keys for the record; probed on opening if NULL */
    mb_fleet *fleet;
    mb_try *try;
    uint64_t started_ns;
} mb_attempt;

void mb_attempt_clear(mb_attempt *attempt);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(mb_attempt, mb_attempt_clear)

bool mb_attempt_select(mb_attempt *attempt, GError **error);

/* Finds the nodes of a Slurm job, or this machine if `job_id` is 0, and lays out the slots. */
bool mb_attempt_survey(mb_attempt *attempt, gint64 job_id, bool planning_only, GError **error);

/* The record that a try of this number would start with. */
mb_value *mb_attempt_record(mb_attempt *attempt, unsigned number);

/* Claims the run's folder if it is new, and the try's, and saves its record. `slurm` becomes the
 * record's key of that name, and may be NULL. Inputs are staged unless the try carries on. */
bool mb_attempt_open(mb_attempt *attempt, const mb_value *slurm, GError **error);

/* Removes the try, and the run if it is new, as if it had been refused at the start. */
void mb_attempt_withdraw(mb_attempt *attempt, bool keep_logs);

/* Records the nodes and what will run on them. Nothing has run if this fails. */
bool mb_attempt_begin(mb_attempt *attempt, GError **error);

/* Runs the selection, and sets the try's ending, also on failure. */
bool mb_attempt_execute(mb_attempt *attempt, GError **error);

/* Both halves of closing. The ending is saved last, so that it vouches for all other files. */
bool mb_attempt_close_results(mb_attempt *attempt, GError **error);
bool mb_attempt_close_logs(mb_work *work, const mb_try *try, GError **error);

/* Completes the files of the latest try if it died. The caller holds the run's lock. */
bool mb_repair_latest_try(mb_work *work, GError **error);
