/* Writes results as one tidy table. */
#pragma once

#include <stdio.h>

#include "analysis/results.h"

typedef enum { MB_EXPORT_CSV, MB_EXPORT_JSON } mb_export_format;

/* Write errors are left on the stream. Nothing is written if the first run cannot be read. */
bool mb_export(const mb_results *results, mb_export_format format, FILE *stream,
               const mb_warnings *warnings, GError **error);
