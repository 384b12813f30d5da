/* The folder of a one-script run. */
#pragma once

#include "analysis/stored_run.h"

/* Sets the run's sweep and its one part. */
bool mb_stored_sweep_take(mb_stored_run *run, mb_test_file *file, GError **error);

/* The latest row of each repetition, in the order written; then those that have none. */
bool mb_stored_sweep_each(const mb_stored_run *run, mb_repetition_visitor *visit, void *context,
                          const mb_warnings *warnings, GError **error);
