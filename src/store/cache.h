/* The cache of step results. An entry is a folder that appears whole or not at all, so runs share
 * it without locks. Nothing in it is believed until its seal matches what was restored. */
#pragma once

#include "util/value.h"

/* `root` is the step's own cache folder, or NULL for the usual one below `workdir`. */
char *mb_cache_entry_dir(const char *root, const char *workdir, const char *pipeline,
                         const char *step, const char *key);

/* Unpacks the entry's artifacts into `work_dir`, and returns its outputs. NULL is a miss, after
 * which `work_dir` may hold part of them. */
mb_value *mb_cache_restore(const char *entry_dir, const char *work_dir);

/* Whether the entry was stored with these outputs, and artifacts with these digests. */
bool mb_cache_vouches_for(const char *entry_dir, const mb_value *outputs, const mb_value *digests);

/* `members` are the artifacts' paths, relative to `work_dir`. It replaces a damaged entry. */
bool mb_cache_store(const char *entry_dir, const char *work_dir, GPtrArray *members,
                    const mb_value *outputs, const mb_value *digests, GError **error);
