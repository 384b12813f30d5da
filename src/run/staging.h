/* What every test format puts around a script: its staged inputs, its variables, and the way to
 * its artifacts. */
#pragma once

#include "run/work.h"

/* What the patterns match, relative to the workspace. A pattern without a match is an error. */
GPtrArray *mb_find_inputs(const mb_work *work, const mb_value *patterns, GError **error);

/* Makes `staged` a fresh copy of the `inputs`. */
bool mb_stage_inputs(const mb_work *work, const GPtrArray *inputs, const char *staged,
                     GError **error);

/* Checks that this machine sees a folder that another may have staged. */
bool mb_await_staged(const char *staged, GError **error);

/* Warns if the try's hashes or scratch folders differ from the first try's. `table` is where
 * their results will meet. */
void mb_warn_of_changes(const mb_work *work, const mb_try *try, const char *table);

/* MADBENCH_WORKDIR, _OUTPUT_FILE, _REPETITION and, unless `warmup` is 0, _WARMUP. */
void mb_add_repetition_variables(GPtrArray *env, const char *work_dir, const char *repetition,
                                 unsigned warmup);

/* `literal` if it exists, even if it could be read as a pattern; otherwise what `pattern` matches,
 * unless that is NULL. The results are relative to `work_dir`. */
GPtrArray *mb_match_artifact(const char *work_dir, const char *literal, const char *pattern);

/* Removes what an earlier try kept at `path`, which lies in the run's folder. */
bool mb_clear_kept(const mb_run_folder *folder, const char *path, GError **error);
