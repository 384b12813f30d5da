/* The folder of a pipeline's run: its merged CSVs, and the records of its attempts. */
#pragma once

#include "analysis/stored_run.h"

/* Sets the run's pipeline and parts. */
bool mb_stored_pipeline_take(mb_stored_run *run, mb_test_file *file, GError **error);

/* Step by step, every execution that has a row. */
bool mb_stored_pipeline_each(const mb_stored_run *run, mb_repetition_visitor *visit, void *context,
                             const mb_warnings *warnings, GError **error);
