/* What a report takes from Python's plotly package: plotly.js, and a test's own figure. */
#pragma once

#include "util/value.h"

typedef struct {
    char *python;  /* NULL if none has the package */
    char *library; /* the source of plotly.js; likewise */
} mb_plotly;

/* Tries $MADBENCH_PYTHON if it is set, or else python3 on PATH and then the system's. */
mb_plotly mb_plotly_find(void);
void mb_plotly_clear(mb_plotly *plotly);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(mb_plotly, mb_plotly_clear)

/* The figure that the module's plot(results_dir) returns. What it prints goes to `warnings`. */
mb_value *mb_plotly_call(const mb_plotly *plotly, const char *module, const char *results_dir,
                         const mb_warnings *warnings, GError **error);
