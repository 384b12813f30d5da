/* The report on runs: figures chosen from the data, and then the tables. */
#pragma once

#include <stdio.h>

#include "analysis/samples.h"

typedef struct {
    const mb_samples *samples;
    bool by_run;                /* as they were collected */
    const char *own_title;      /* of the test's plot module; NULL if it has none */
    const mb_value *own_figure; /* NULL if that failed */
    const char *own_problem;
} mb_run_report;

/* All but mb_page_end. */
void mb_write_run_report(FILE *page, const mb_run_report *report);
