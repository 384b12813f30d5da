/* What the derived tables of all test formats do to a row that mb_csv_add builds. */
#pragma once

#include <glib.h>
#include <stdio.h>

/* METRIC_mean and METRIC_std. */
void mb_csv_add_moment_names(GString *row, const char *metric);

/* The mean and the sample deviation, each blank if there is none. `values` may be NULL. */
void mb_csv_add_moments(GString *row, const double *values, size_t n);

/* Ends the row, writes it and empties it. Write errors are left on the stream. */
void mb_csv_write_row(GString *row, FILE *stream);
