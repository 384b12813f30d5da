/* The files that a pipeline's ledger is shown in: report.json and the tables. */
#pragma once

#include "store/pipeline_ledger.h"

/* Replaces the files of `try`, which is the latest, and the merged ones at the top of the run. */
bool mb_pipeline_write_results(const mb_pipeline_ledger *ledger, const mb_run_folder *folder,
                               const mb_try *try, GError **error);

bool mb_pipeline_write_metadata(const mb_run_folder *folder, const char *name, GError **error);

/* Copies the matrix's JSON files into the run, so that a retry plans the same executions. */
bool mb_pipeline_keep_sources(const mb_pipeline_test *test, const mb_run_folder *folder,
                              GError **error);

/* Notes the {path, sha256} of each staged file, for the attempt's report. */
bool mb_pipeline_keep_input_list(const mb_try *try, const mb_value *inputs, GError **error);

/* Puts the try's record among its logs, so that their bundle stands alone. */
bool mb_pipeline_write_audit(const mb_try *try, GError **error);

/* A dimension in a table: the id of an object from a JSON file, or else the value's text. */
const char *mb_dimension_text(const mb_pipeline *pipeline, size_t point, size_t column);

/* pipeline_tables.c, for mb_pipeline_write_results. */

/* One set of files: an attempt's, or the merged one if `only_try` is NULL. */
typedef struct {
    const mb_pipeline_ledger *ledger;
    const char *dir;
    const mb_try *only_try;
} mb_result_set;

/* `show` is handed each execution that the set holds, in the plan's order. */
bool mb_pipeline_write_tables(const mb_result_set *set,
                              void (*show)(void *context, const mb_value *execution), void *context,
                              GError **error);
