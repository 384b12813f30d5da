/* Any number of runs as one tidy table: a row per repetition, under the union of their columns.
 * Rows are streamed, never held. */
#pragma once

#include "analysis/stored_run.h"

typedef struct {
    char *name;
    bool is_dimension; /* an arg, a matrix key or the version, in some run */
    bool is_text;      /* even where it looks like a number */
    bool is_used;      /* some run has it */
} mb_column;

typedef struct {
    GPtrArray *runs;
    GArray *columns; /* one for each mb_field, then the tests' own */
    GHashTable *column_numbers;
} mb_results;

/* An operand is whatever mb_find_runs takes. With `latest_only`, each stands for one run;
 * otherwise a run that is named twice counts once. */
mb_results *mb_results_open(char **operands, bool latest_only, const mb_warnings *warnings,
                            GError **error);
void mb_results_free(mb_results *results);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mb_results, mb_results_free)

const mb_column *mb_results_column(const mb_results *results, guint column);

/* -1 if there is none. A test's column keeps its name, and a field of the same name gives way. */
int mb_results_find(const mb_results *results, const char *name);

typedef struct {
    guint run;
    const mb_repetition *repetition;
    const char *const *cells; /* never NULL */
} mb_result;

typedef void mb_result_visitor(void *context, const mb_result *result);

bool mb_results_each(const mb_results *results, mb_result_visitor *visit, void *context,
                     const mb_warnings *warnings, GError **error);
