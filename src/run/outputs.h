/* Reads the JSON object that a script leaves in $MADBENCH_OUTPUT_FILE. */
#pragma once

#include "madbench/task.h"
#include "util/value.h"

/* The object, or an error that says what the script should do instead. */
mb_value *mb_outputs_parse(const mb_outcome *outcome, const GString *bytes, GError **error);

/* Names the `declared` keys that it lacks, and those that it has besides; NULL if they agree. */
char *mb_outputs_mismatch(const mb_value *outputs, const mb_value *declared);
