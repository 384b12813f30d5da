/* The tables below the figures of a report on runs. */
#pragma once

#include <stdio.h>

#include "analysis/variables.h"

/* The summary, failures, noisy repetitions, and what ran where. `steps` is from mb_steps_of. */
void mb_write_run_tables(FILE *page, const mb_samples *samples, const GPtrArray *steps);

/* The last of those alone, for an array of mb_stored_run. */
void mb_write_places(FILE *page, const GPtrArray *runs);
