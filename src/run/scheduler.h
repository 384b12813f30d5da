/* Keeps a fleet's slots full with a stage's tasks, in order, and sleeps while they run.
 * A task whose worker vanishes runs once more, on another node if there is one. */
#pragma once

#include "run/fleet.h"
#include "run/narrator.h"
#include "run/stage.h"

typedef struct mb_scheduler mb_scheduler;

mb_scheduler *mb_scheduler_new(const mb_fleet *fleet, mb_narrator *narrator);

/* Ends the workers, and whatever they still run. */
void mb_scheduler_free(mb_scheduler *scheduler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mb_scheduler, mb_scheduler_free)

/* Fails only if something could not be recorded or prepared. It also returns early, with true,
 * once a signal has arrived or no node is left; later stages then do nothing. */
bool mb_scheduler_run(mb_scheduler *scheduler, const mb_stage *stage, GError **error);

/* Whether a stage was cut short. */
bool mb_scheduler_was_stopped(const mb_scheduler *scheduler);
