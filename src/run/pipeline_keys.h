/* Cache keys: a hash of everything that madbench can see to bear on a step's result. */
#pragma once

#include "run/pipeline_work.h"

typedef struct mb_keys mb_keys;

/* For an attempt that has begun, before any step runs. */
mb_keys *mb_keys_new(const mb_pipeline_work *work, const mb_try *try);
void mb_keys_free(mb_keys *keys);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mb_keys, mb_keys_free)

typedef struct {
    char *entry_dir;   /* NULL if the run has no key */
    char *ingredients; /* a hash of all in the key but MadGraph's settings */
} mb_cache_key;

void mb_cache_key_clear(mb_cache_key *key);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(mb_cache_key, mb_cache_key_clear)

/* Leaves `key` empty if the step is not cached, and fails if something cannot be hashed. */
bool mb_keys_find(mb_keys *keys, const mb_step_result *result, mb_cache_key *key, GError **error);

/* Where to store the result of a run that began with `key`. NULL if a later run could not take it
 * as its own: its ingredients changed meanwhile, or its outputs name this run's scratch folder. */
char *mb_keys_place_to_store(mb_keys *keys, const mb_step_result *result, const mb_cache_key *key,
                             GError **error);
