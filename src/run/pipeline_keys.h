/* Cache keys: a hash of everything that madbench can see to bear on a step's result. */
#pragma once

#include "run/pipeline_work.h"

typedef struct mb_keys mb_keys;

/* For an attempt that has begun, before any step runs. */
mb_keys *mb_keys_new(const mb_pipeline_work *work, const mb_try *try);
void mb_keys_free(mb_keys *keys);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mb_keys, mb_keys_free)

/* The folder of the run's cache entry. NULL if its step is not cached, and then with an error if
 * that is because something cannot be hashed. Steps must be asked about one after another. */
char *mb_keys_entry_dir(mb_keys *keys, const mb_step_result *result, GError **error);

/* Refuses to store a result that a later run could not take as its own: one whose ingredients
 * changed while it was made, or whose outputs name this run's scratch folder. */
bool mb_keys_check_storable(mb_keys *keys, const mb_step_result *result, const char *entry_dir,
                            GError **error);
