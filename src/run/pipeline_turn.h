/* One run of a step, from its work folder to its result. A problem of its own fails that run
 * alone; these functions fail only if madbench cannot write what it must. */
#pragma once

#include "run/pipeline_keys.h"

typedef struct {
    const mb_pipeline_work *work;
    const mb_try *try;
    mb_keys *keys;
    mb_step_result result;
    mb_cache_key key;
} mb_turn;

void mb_turn_free(mb_turn *turn);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mb_turn, mb_turn_free)

/* Does all that needs no worker. If the result still has no status, a process has to run. */
bool mb_turn_begin(mb_turn *turn, GError **error);

/* Empties the work folder, but for the arguments file. */
bool mb_turn_reset_work_dir(const mb_turn *turn, GError **error);

void mb_turn_describe(const mb_turn *turn, unsigned warmup, mb_order *order);

/* Judges what the process left, and publishes and caches it. */
bool mb_turn_conclude(mb_turn *turn, const mb_measurement *measurement, const GString *output,
                      GError **error);
