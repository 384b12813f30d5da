/* Finds, checks and publishes the artifacts of a step's run. Paths always come from the plan and
 * never from a record, which someone else may have written. */
#pragma once

#include "run/pipeline_work.h"

/* A run's artifacts as they are now. */
typedef struct {
    mb_value *artifacts; /* as mb_step_result has them */
    mb_value *digests;   /* name to exact digest */
    GPtrArray *members;  /* relative to the work folder */
} mb_harvest;

void mb_harvest_clear(mb_harvest *harvest);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(mb_harvest, mb_harvest_clear)

/* Fails for one that is missing, unreadable or reaches outside. Clear the harvest either way. */
bool mb_harvest_gather(mb_harvest *harvest, const mb_pipeline_work *work, const mb_step_run *run,
                       GError **error);

/* Copies those with a `publish` into the run's folder, and notes where. */
bool mb_harvest_publish(mb_harvest *harvest, const mb_pipeline_work *work, const mb_step_run *run,
                        GError **error);

/* Absolute. It is checked only if the declared path is a pattern. */
char *mb_step_artifact_path(const mb_pipeline_work *work, const mb_step_run *run, const char *name,
                            GError **error);
